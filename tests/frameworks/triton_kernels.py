"""Triton's tuning, tensor descriptors, warp specialisation and block scaling."""

from functools import partial

import torch
import triton
import triton.language as tl
from torch._inductor.runtime.benchmarking import InductorBenchmarker

SIDE, DEPTH = 256, 256
CONFIGURATIONS = [triton.Config({"block": block}) for block in (32, 1024, 128)]


@triton.autotune(CONFIGURATIONS, key=[])
@triton.jit
def double(x, y, block: tl.constexpr):
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(y + at, 2 * tl.load(x + at))


@triton.jit
def multiply(a, b, c, side: tl.constexpr, depth: tl.constexpr):
    a_tiles = tl.make_tensor_descriptor(a, [side, depth], [depth, 1], [128, 64])
    b_tiles = tl.make_tensor_descriptor(b, [side, depth], [depth, 1], [128, 64])
    c_tiles = tl.make_tensor_descriptor(c, [side, side], [side, 1], [128, 128])
    row, column = 128 * tl.program_id(0), 128 * tl.program_id(1)
    sums = tl.zeros((128, 128), tl.float32)
    for k in tl.range(0, depth, 64, warp_specialize=True):
        sums = tl.dot(a_tiles.load([row, k]), b_tiles.load([column, k]).T, sums)
    c_tiles.store([row, column], sums.to(tl.float16))


@triton.jit
def multiply_scaled(a, b, a_scales, b_scales, c):
    square = tl.arange(0, 128)[:, None] * 128 + tl.arange(0, 128)[None, :]
    scales = tl.arange(0, 128)[:, None] * 4 + tl.arange(0, 4)[None, :]
    left, right = tl.load(a + square), tl.load(b + square).T
    product = tl.dot_scaled(
        left, tl.load(a_scales + scales), "e4m3", right, tl.load(b_scales + scales), "e4m3"
    )
    tl.store(c + square, product)


def check_tuning():
    x = torch.arange(1 << 18, dtype=torch.float32)
    y = torch.empty_like(x, device="cuda")
    work = partial(double[lambda chosen: (len(x) // chosen["block"],)], x.cuda(), y)
    first, second = triton.testing.do_bench(work), triton.testing.do_bench(work)
    assert abs(first / second - 1) < 0.1, "the tuning is in the first time"
    assert torch.equal(y.cpu(), 2 * x)
    # Thousands of tiny blocks take longer to dispatch than their work does.
    assert double.best_config is CONFIGURATIONS[1]


def check_tuning_of_inductor():
    calls = []
    x = torch.ones(1024, device="cuda")
    assert InductorBenchmarker().benchmark_gpu(lambda: calls.append(x + x)) > 0
    assert len(calls) == 1


def check_descriptors():
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
    a, b = torch.randint(-2, 3, (2, SIDE, DEPTH)).half()
    c = torch.empty(SIDE, SIDE, dtype=torch.half, device="cuda")
    multiply[SIDE // 128, SIDE // 128](a.cuda(), b.cuda(), c, SIDE, DEPTH)
    assert torch.equal(c.cpu().float(), a.float() @ b.float().T)


def check_block_scaling():
    values = torch.randint(-4, 5, (2, 128, 128)).float()
    exponents = torch.randint(-2, 3, (2, 128, 4))
    c = torch.empty(128, 128, device="cuda")
    stored = values.to(torch.float8_e4m3fn).cuda()
    multiply_scaled[(1,)](*stored, *(exponents + 127).byte().cuda(), c)
    a, b = values * torch.exp2(exponents).repeat_interleave(32, 2)
    assert torch.equal(c.cpu(), a @ b.T)


torch.manual_seed(0)
check_tuning()
check_tuning_of_inductor()
check_descriptors()
check_block_scaling()
print("passed")
