// What the probes share. Each takes no arguments, and prints lines of "label: number".
#pragma once

#include "../programs/check.cuh"

#include <algorithm>
#include <vector>

inline cudaDeviceProp properties() {
    cudaDeviceProp found;
    CUDA(cudaGetDeviceProperties(&found, 0));
    return found;
}

__device__ inline i64 now() {
    i64 time;
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(time)::"memory");
    return time;
}

// A store that never happens, so that the value must be computed and waited for.
template <class T> __device__ void consume(T value, i64 *never) {
    if (value == T(123456789))
        *never = 1;
}

// The first round fetches the code, and the second is timed until every warp has finished it.
template <class Body> __global__ void __launch_bounds__(1024) timed(Body body, i64 *cycles) {
    i64 start = 0;
#pragma unroll 1
    for (int round = 0; round < 2; round++) {
        __syncthreads();
        start = now();
        consume(body(), cycles + gridDim.x);
    }
    __syncthreads();
    if (threadIdx.x == 0)
        cycles[blockIdx.x] = now() - start;
}

// The mean over the blocks, which must all fit on the GPU at once.
template <class Body> double cycles_of(int blocks, int threads, Body body) {
    Buffer<i64> cycles(blocks + 1);
    timed<<<blocks, threads>>>(body, cycles.device);
    cycles.fetch();
    double total = 0;
    for (int i = 0; i < blocks; i++)
        total += cycles[i];
    return total / blocks;
}

// What one more step costs: `body(steps)` is timed at two lengths.
template <class Body> double cycles_per_step(int blocks, int threads, int steps, Body body) {
    double cycles[2];
    for (int i = 0; i < 2; i++) {
        int length = steps * (i + 1);
        cycles[i] = cycles_of(blocks, threads, [=] __device__() { return body(length); });
    }
    return (cycles[1] - cycles[0]) / steps;
}

// Between events, the least of a few tries.
template <class Launch> double microseconds_of(int tries, Launch launch) {
    cudaEvent_t begin, end;
    CUDA(cudaEventCreate(&begin));
    CUDA(cudaEventCreate(&end));
    float least = INFINITY;
    for (int i = 0; i < tries; i++) {
        float milliseconds;
        CUDA(cudaEventRecord(begin));
        launch();
        CUDA(cudaEventRecord(end));
        CUDA(cudaEventSynchronize(end));
        CUDA(cudaEventElapsedTime(&milliseconds, begin, end));
        least = std::min(least, milliseconds);
    }
    CUDA(cudaEventDestroy(begin));
    CUDA(cudaEventDestroy(end));
    return least * 1000.0;
}

__device__ inline unsigned mixed(unsigned x) {
    x *= 0x9e3779b1;
    x ^= x >> 15;
    x *= 0x85ebca77;
    return x ^ x >> 13;
}

__device__ inline unsigned thread_in_grid() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}
