// Cycles for each block barrier and each match, by the warps that take part, and for each fence.
#include "probe.cuh"

template <class Step> double time_steps(int warps, Step step) {
    enum { UNROLLED = 8 };
    return cycles_per_step(1, 32 * warps, 4,
                           [=] __device__(int rounds) {
                               int x = threadIdx.x;
#pragma unroll 1
                               for (int round = 0; round < rounds; round++) {
#pragma unroll
                                   for (int i = 0; i < UNROLLED; i++)
                                       x = step(x);
                               }
                               return x;
                           }) /
           UNROLLED;
}

#define STEP(...) [=] __device__(int x) -> int { __VA_ARGS__; }

int main() {
    for (int warps : {1, 4, 8, 16, 32}) {
        printf("barrier of %d: %.1f\n", warps, time_steps(warps, STEP(__syncthreads(); return x)));
        printf("counting barrier of %d: %.1f\n", warps,
               time_steps(warps, STEP(return __syncthreads_count(x > 5))));
        for (int values : {1, 16})
            printf(
                "match of %d values in %d: %.1f\n", values, warps,
                time_steps(warps, STEP(return __ffs(__match_any_sync(~0u, x & (values - 1))) - 1)));
    }
    Buffer<int> words(1024);
    volatile int *out = words;
    printf("block fence: %.1f\n", time_steps(1, STEP(__threadfence_block(); return x)));
    printf("device fence: %.1f\n", time_steps(1, STEP(__threadfence(); return x)));
    printf("system fence: %.1f\n", time_steps(1, STEP(__threadfence_system(); return x)));
    printf("store and block fence: %.1f\n",
           time_steps(1, STEP(out[x] = x; __threadfence_block(); return x)));
    printf("store and device fence: %.1f\n",
           time_steps(1, STEP(out[x] = x; __threadfence(); return x)));
}
