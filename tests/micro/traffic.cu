// Cycles of each SM for a warp's access that goes past the L1, by its shape, by how many SMs take
// part, and by whether the L2 holds the array.
#include "probe.cuh"

enum { THREADS = 1024, WARPS = THREADS / 32, UNROLLED = 4 };

// Lanes go in runs of consecutive words, and each run starts at a random multiple of `alignment`.
struct Shape {
    const char *name;
    unsigned run, alignment;
};

static const Shape lines = {"lines", 32, 32}, pairs = {"pairs of sectors", 16, 16},
                   sectors = {"sectors", 8, 8}, words = {"words", 1, 1};

enum Kind { LOAD, STORE, COHERENT_LOAD };
static const char *const kinds[] = {"load", "store", "coherent load"};

template <Kind KIND> double time_accesses(int sms, Shape shape, unsigned *array, size_t count) {
    int steps = std::max(1, (sms > 8 ? 2 : 8) * int(std::min(shape.run, 16U)) / 4);
    unsigned mask = unsigned(count - 1) & -shape.alignment;
    return cycles_per_step(sms, THREADS, steps,
                           [=] __device__(int rounds) {
                               unsigned sum = 0, seed = unsigned(now() >> 3);
                               seed = __shfl_sync(~0U, seed, 0) +
                                      (thread_in_grid() & -shape.run) * 4099;
                               unsigned *first = array + (threadIdx.x & (shape.run - 1));
#pragma unroll 2
                               for (int round = 0; round < rounds; round++) {
#pragma unroll
                                   for (int i = 0; i < UNROLLED; i++) {
                                       unsigned *at = first + (mixed(seed++) & mask);
                                       if (KIND == STORE)
                                           *at = 0;
                                       else
                                           sum += KIND == LOAD ? __ldca(at) : __ldcg(at);
                                   }
                               }
                               if (KIND == STORE)
                                   __threadfence();
                               return sum;
                           }) /
           (UNROLLED * WARPS);
}

__global__ void read_all(const unsigned *array, i64 *never) {
    consume(__ldcg(array + size_t(thread_in_grid()) * 8), never);
}

template <Kind KIND> void measure(unsigned *array, size_t kibibytes, int sms, Shape shape) {
    printf("%s %s of %zu KiB, %s: %.2f\n", kinds[KIND], shape.name, kibibytes,
           sms == properties().multiProcessorCount ? "all SMs"
           : sms > 1                               ? "32 SMs"
                                                   : "one SM",
           time_accesses<KIND>(sms, shape, array, kibibytes * 256));
}

int main() {
    enum { SMALL = 4 << 10, LARGE = 1 << 20 };
    int all = properties().multiProcessorCount;
    unsigned *array;
    CUDA(cudaMalloc(&array, size_t(LARGE) << 10));
    CUDA(cudaMemset(array, 0, SMALL << 10));
    Buffer<i64> never(1);
    for (int i = 0; i < 8; i++) // from other SMs each time, so that each partition has a copy
        read_all<<<SMALL * 32 / (128 << i % 4), 128 << i % 4>>>(array, never);
    for (int sms : {all, 32, 1}) {
        for (Shape shape : {lines, pairs, sectors, words})
            measure<LOAD>(array, SMALL, sms, shape);
    }
    for (size_t kibibytes : {1, 16})
        measure<COHERENT_LOAD>(array, kibibytes, all, lines);
    for (int sms : {all, 32, 1}) {
        for (Shape shape : {lines, sectors, words})
            measure<STORE>(array, SMALL, sms, shape);
    }
    measure<STORE>(array, 1, all, lines);
    for (int sms : {all, 1}) {
        for (Shape shape : {lines, pairs, sectors, words})
            measure<LOAD>(array, LARGE, sms, shape);
    }
}
