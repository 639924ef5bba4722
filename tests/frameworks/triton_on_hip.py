"""Compiles a product with Triton for gfx942, and runs that through HIP's module calls."""

import ctypes
import re
from pathlib import Path

import numpy as np
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

SIDE = 64
HIP = ctypes.CDLL("libamdhip64.so")


@triton.jit
def softmax_of_product(a, b, c, side: tl.constexpr):
    square = tl.arange(0, side)[:, None] * side + tl.arange(0, side)[None, :]
    scores = tl.dot(tl.load(a + square), tl.load(b + square))
    weights = tl.exp(scores - tl.max(scores, 1)[:, None])
    tl.store(c + square, weights / tl.sum(weights, 1)[:, None])


def made_by(function, *arguments):
    handle = ctypes.c_void_p()
    assert function(ctypes.byref(handle), *arguments) == 0
    return handle


def copy(to, source, array):
    assert HIP.hipMemcpy(to, source, ctypes.c_size_t(array.nbytes), 4) == 0


# Triton brings the headers of HIP 7. Each call there must work, or be refused by name.
header = Path(triton.__file__).parent / "backends/amd/include/hip/hip_runtime_api.h"
calls = re.findall(r"^hipError_t\s+(hip\w+)\(", header.read_text(), re.MULTILINE)
assert len(calls) > 400
assert [call for call in calls if not hasattr(HIP, call)] == []

types = {"a": "*fp16", "b": "*fp16", "c": "*fp32", "side": "constexpr"}
source = ASTSource(softmax_of_product, types, {"side": SIDE})
compiled = triton.compile(source, target=GPUTarget("hip", "gfx942", 64))
module = made_by(HIP.hipModuleLoadData, compiled.asm["hsaco"])
kernel = made_by(HIP.hipModuleGetFunction, module, compiled.name.encode())

a, b = np.random.default_rng(0).normal(0, 0.5, (2, SIDE, SIDE)).astype(np.float16)
c = np.zeros((SIDE, SIDE), np.float32)
buffers = [made_by(HIP.hipMalloc, ctypes.c_size_t(array.nbytes)) for array in (a, b, c)]
copy(buffers[0], a.ctypes, a)
copy(buffers[1], b.ctypes, b)
# Triton adds two pointers to scratch memory, which this kernel does not use.
arguments = [*buffers, ctypes.c_void_p(), ctypes.c_void_p()]
addresses = (ctypes.c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
threads, shared = 64 * compiled.metadata.num_warps, compiled.metadata.shared
assert HIP.hipModuleLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, shared, None, addresses, None) == 0
copy(c.ctypes, buffers[2], c)

weights = np.exp(a.astype(np.float64) @ b)
np.testing.assert_allclose(c, weights / weights.sum(1, keepdims=True), rtol=1e-4)
print("passed")
