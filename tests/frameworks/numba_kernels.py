"""Numba's kernels, with shared memory, atomics and a call into libdevice."""

import math

import numpy as np
from numba import cuda, float32

THREADS = 128


@cuda.jit
def sum_of_sines(values, total):
    partial = cuda.shared.array(THREADS, float32)
    own = cuda.threadIdx.x
    partial[own] = math.sin(values[cuda.grid(1)])
    half = THREADS // 2
    while half:
        cuda.syncthreads()
        if own < half:
            partial[own] += partial[own + half]
        half //= 2
    if own == 0:
        cuda.atomic.add(total, 0, partial[0])


values = np.linspace(0, 3, 8 * THREADS, dtype=np.float32)
total = cuda.to_device(np.zeros(1, np.float32))
sum_of_sines[8, THREADS](cuda.to_device(values), total)
np.testing.assert_allclose(total.copy_to_host(), np.sin(values).sum(), rtol=1e-5)
print("passed")
