// Cycles for each warp's atomic in global memory, by where its lanes aim: in one warp that waits
// for each, in one SM, and in the whole GPU.
#include "probe.cuh"

enum { THREADS = 256, WORDS = 1 << 20 };

// Lanes go in runs of consecutive elements, and each run starts at a random one of `places`.
struct Pattern {
    const char *name;
    unsigned lanes, run, places, spacing;
};

template <class T, class Update>
double time_updates(int blocks, Pattern pattern, T *array, Update update) {
    int steps = blocks > 1 ? 4 : 16;
    return cycles_per_step(
               blocks, THREADS, steps,
               [=] __device__(int count) {
                   T sum = 0;
#pragma unroll 4
                   for (int i = 0; i < (threadIdx.x % 32 < pattern.lanes ? count : 0); i++) {
                       unsigned run = (thread_in_grid() & -pattern.run) * 64 + i;
                       unsigned at = (mixed(run) & (pattern.places - 1)) * pattern.spacing;
                       sum += update(array + at + (threadIdx.x & (pattern.run - 1)));
                   }
                   __threadfence();
                   return sum;
               }) /
           (blocks * THREADS / 32);
}

template <class T, class Update> void measure(const char *name, Update update) {
    static const Pattern patterns[] = {{"one lane, one word", 1, 1, 1, 0},
                                       {"one word", 32, 1, 1, 0},
                                       {"one line", 32, 32, 1, 0},
                                       {"32 words", 32, 1, 32, 1},
                                       {"2048 words", 32, 1, 2048, 1},
                                       {"scattered", 32, 1, WORDS / 4, 1},
                                       {"coalesced", 32, 32, WORDS / 128, 32}};
    Buffer<T> array(WORDS);
    for (Pattern pattern : patterns)
        printf("%s, %s: %.3f\n", name, pattern.name,
               time_updates(properties().multiProcessorCount, pattern, array.device, update));
    for (Pattern pattern : {patterns[5], patterns[6]})
        printf("%s, %s, one SM: %.2f\n", name, pattern.name,
               time_updates(1, pattern, array.device, update));
}

int main() {
    measure<unsigned>("add", [] __device__(unsigned *at) { return atomicAdd(at, threadIdx.x); });
    measure<unsigned>("add, unused",
                      [] __device__(unsigned *at) { return atomicAdd(at, threadIdx.x), 0U; });
    measure<float>("fp32 add, unused", [] __device__(float *at) { return atomicAdd(at, 1), 0.f; });
    measure<double>("fp64 add, unused", [] __device__(double *at) { return atomicAdd(at, 1), 0.; });
    measure<unsigned>("swap", [] __device__(unsigned *at) { return atomicCAS(at, 1, 2); });

    Buffer<unsigned> zeros(WORDS);
    unsigned *array = zeros;
    printf("latency: %.1f\n", cycles_per_step(1, 1, 256, [=] __device__(int steps) {
               unsigned x = 0;
               for (int i = 0; i < steps; i++)
                   x = atomicAdd(array + i * 1056 + x, x);
               return x;
           }));
}
