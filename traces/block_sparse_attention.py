"""Attention in Triton, in which each block of queries visits only some blocks of keys."""

from functools import partial

import torch
import triton
import triton.language as tl
from torch import Tensor
from torch.nn import functional

HEADS, CONTEXT, HEAD_DIM, BLOCK = 4, 1024, 64, 64
BLOCKS = CONTEXT // BLOCK


@triton.jit
def attend(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    chosen: tl.tensor,
    visits: int,
    block: tl.constexpr,
    head_dim: tl.constexpr,
) -> None:
    own = tl.program_id(1) * tl.num_programs(0) + tl.program_id(0)
    first_of_head = own - tl.program_id(0)
    within = tl.arange(0, block)[:, None] * head_dim + tl.arange(0, head_dim)[None, :]
    queries = tl.load(q + own * block * head_dim + within)
    # The softmax is kept as a running maximum and a sum, so the scores are never stored.
    highest = tl.full([block], -float("inf"), tl.float32)
    total = tl.zeros([block], tl.float32)
    sums = tl.zeros([block, head_dim], tl.float32)
    for visit in range(visits):
        at = (first_of_head + tl.load(chosen + own * visits + visit)) * block * head_dim + within
        scores = tl.dot(queries, tl.load(k + at).T) * head_dim**-0.5
        higher = tl.maximum(highest, tl.max(scores, 1))
        weights = tl.exp(scores - higher[:, None])
        fading = tl.exp(highest - higher)
        total = total * fading + tl.sum(weights, 1)
        sums = tl.dot(weights.to(tl.bfloat16), tl.load(v + at), sums * fading[:, None])
        highest = higher
    tl.store(out + own * block * head_dim + within, sums / total[:, None])


def on_the_cpu(q: Tensor, k: Tensor, v: Tensor, chosen: Tensor) -> Tensor:
    mask = torch.zeros(HEADS, BLOCKS, BLOCKS, dtype=torch.bool).scatter(2, chosen, True)
    mask = mask.repeat_interleave(BLOCK, 1).repeat_interleave(BLOCK, 2)
    return functional.scaled_dot_product_attention(q.float(), k.float(), v.float(), mask)


def main() -> None:
    torch.manual_seed(0)
    q, k, v = torch.randn(3, HEADS, CONTEXT, HEAD_DIM).bfloat16()
    out = torch.empty_like(q, device="cuda")
    for visits in (BLOCKS, BLOCKS // 2, BLOCKS // 4, BLOCKS // 8):
        chosen = torch.rand(HEADS, BLOCKS, BLOCKS).topk(visits).indices
        arguments = (q.cuda(), k.cuda(), v.cuda(), out, chosen.int().cuda(), visits)
        time = triton.testing.do_bench(partial(attend[BLOCKS, HEADS], *arguments, BLOCK, HEAD_DIM))
        error = (out.cpu() - on_the_cpu(q, k, v, chosen)).abs().max()
        print(f"{visits:2} of {BLOCKS} blocks: {1000 * time:5.1f} us, largest error {error:.4f}")


if __name__ == "__main__":
    main()
