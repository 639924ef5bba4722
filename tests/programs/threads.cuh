// Checks of what each thread of a block gets from the others.
#pragma once

#include "check.cuh"

enum { THREADS = 3 * LANES };

__host__ __device__ int value(int thread) {
    return int(thread * 2654435761u) >> 12;
}

template <class F> __global__ void each_thread(i64 *out, F function) {
    out[threadIdx.x] = function(threadIdx.x, threadIdx.x % LANES, value(threadIdx.x));
}

template <class Device, class Host> void check_threads(const char *what, Device device, Host host) {
    Buffer<i64> out(THREADS);
    each_thread<<<1, THREADS>>>(out.device, device);
    expect(what, out, [&](int t) { return host(t, t % LANES, value(t)); });
}

// Expressions in the thread t, its lane and its value v.
#define GIVES(device, host)                                                                        \
    check_threads(                                                                                 \
        #device, [] __device__(int t, int lane, int v) -> i64 { return device; },                  \
        [](int t, int lane, int v) -> i64 { return host; })

// Folds an expression in r, the thread u and its value w over the `size` threads around t.
#define FOLD(size, start, expression)                                                              \
    [&] {                                                                                          \
        i64 r = start;                                                                             \
        for (int u = t / size * size; u < (t / size + 1) * size; u++) {                            \
            [[maybe_unused]] i64 w = value(u);                                                     \
            r = expression;                                                                        \
        }                                                                                          \
        return r;                                                                                  \
    }()
#define BALLOT(condition) FOLD(LANES, 0, r | i64(condition) << u % LANES)
