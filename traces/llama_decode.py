"""A Llama-shaped model reads a prompt, and then makes tokens one by one from its KV cache."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.cuda import nvtx
from torch.nn import functional

LAYERS, WIDTH, HIDDEN, VOCABULARY = 2, 2048, 5632, 4096
HEADS, KV_HEADS, HEAD_DIM = 16, 4, 128
PROMPT, NEW_TOKENS = 64, 2


def rotate(x: Tensor, turns: Tensor) -> Tensor:
    """Rotary embedding: each pair of values is a complex number that its position turns."""
    pairs = torch.view_as_complex(x.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * turns).flatten(-2).type_as(x)


class Layer(nn.Module):
    cache: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.RMSNorm(WIDTH) for _ in range(2))
        self.qkv = nn.Linear(WIDTH, (HEADS + 2 * KV_HEADS) * HEAD_DIM, bias=False)
        self.out = nn.Linear(HEADS * HEAD_DIM, WIDTH, bias=False)
        self.gate_and_up = nn.Linear(WIDTH, 2 * HIDDEN, bias=False)
        self.down = nn.Linear(HIDDEN, WIDTH, bias=False)
        self.register_buffer("cache", torch.zeros(2, 1, KV_HEADS, PROMPT + NEW_TOKENS, HEAD_DIM))

    def forward(self, x: Tensor, turns: Tensor, start: int) -> Tensor:
        end = start + x.shape[1]
        heads = self.qkv(self.norms[0](x)).unflatten(2, (-1, HEAD_DIM)).transpose(1, 2)
        turned = rotate(heads[:, : HEADS + KV_HEADS], turns[start:end])
        self.cache[0, :, :, start:end] = turned[:, HEADS:]
        self.cache[1, :, :, start:end] = heads[:, HEADS + KV_HEADS :]
        keys, values = self.cache[:, :, :, :end]
        attended = functional.scaled_dot_product_attention(
            turned[:, :HEADS], keys, values, is_causal=start == 0, enable_gqa=True
        )
        x = x + self.out(attended.transpose(1, 2).flatten(2))
        gate, up = self.gate_and_up(self.norms[1](x)).chunk(2, dim=2)
        x = x + self.down(functional.silu(gate) * up)
        return x


def microseconds_of(name: str, work: Callable[[], None]) -> float:
    start, end = (torch.Event("cuda", enable_timing=True) for _ in range(2))
    with nvtx.range(name):
        start.record()
        work()
        end.record()
    end.synchronize()
    return 1000 * start.elapsed_time(end)


@torch.inference_mode()
def main() -> None:
    torch.manual_seed(0)
    embedding = nn.Embedding(VOCABULARY, WIDTH).bfloat16().cuda()
    layers = nn.ModuleList(Layer() for _ in range(LAYERS)).bfloat16().cuda()
    head = nn.Sequential(nn.RMSNorm(WIDTH), nn.Linear(WIDTH, VOCABULARY, False)).bfloat16().cuda()
    rates = 10000 ** -torch.arange(0, 1, 2 / HEAD_DIM, dtype=torch.float32, device="cpu")
    turns = torch.exp(1j * torch.arange(PROMPT + NEW_TOKENS, device="cpu").outer(rates)).cuda()
    pieces = [torch.randint(VOCABULARY, (1, PROMPT)).cuda()]

    def make_token() -> None:
        x = embedding(pieces[-1])
        for number, layer in enumerate(layers):
            with nvtx.range(f"layer{number}"):
                x = layer(x, turns, sum(piece.shape[1] for piece in pieces[:-1]))
        pieces.append(head(x[:, -1:]).argmax(2))

    print(f"prefill of {PROMPT} tokens: {microseconds_of('prefill', make_token):.1f} us")
    for _ in range(NEW_TOKENS):
        print(f"decode: {microseconds_of('decode', make_token):.1f} us for the token")
    weights = sum(weight.numel() for part in (layers, head) for weight in part.parameters())
    print(
        f"compare: lanesim model decode --params {weights} --layers {LAYERS} --kv-heads {KV_HEADS}"
        f" --head-dim {HEAD_DIM} --context {PROMPT + 1} --layer-kernels 16"
    )


if __name__ == "__main__":
    main()
