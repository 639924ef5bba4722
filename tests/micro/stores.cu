// Cycles for a warp's stores by the distance between its lanes, for a load of what was just stored,
// and for pinned memory.
#include "probe.cuh"

enum { WORDS = 1 << 20 };

// Each thread fills in the fields of its own record, one after another.
double time_records(int blocks, int stride, unsigned *array) {
    enum { THREADS = 256 };
    int fields = std::min(stride, 16);
    return cycles_per_step(blocks, THREADS, 32 / fields,
                           [=] __device__(int records) {
                               for (int i = 0; i < records; i++) {
                                   unsigned record = i * gridDim.x * THREADS + thread_in_grid();
                                   for (int field = 0; field < fields; field++)
                                       array[(record * stride + field) % WORDS] = i;
                               }
                               __threadfence();
                               return 0;
                           }) /
           (fields * THREADS / 32);
}

// A fresh line each time. `lanes` store a word each, and then one reads.
double time_reload(int lanes, int word_read, unsigned *array) {
    return cycles_per_step(1, 32, 32, [=] __device__(int steps) {
        unsigned x = 0, *line = array + unsigned(now() >> 10) % 256 * 2048;
        line = array + __shfl_sync(~0U, unsigned(line - array), 0);
        for (int i = 0; i < steps; i++, line += 32) {
            if (threadIdx.x < lanes)
                __stwb(line + threadIdx.x, x);
            x = __ldca(line + word_read + x);
        }
        return x;
    });
}

int main() {
    Buffer<unsigned> zeros(WORDS);
    printf("load of a stored word: %.1f\n", time_reload(1, 0, zeros));
    printf("load beside a stored word: %.1f\n", time_reload(1, 1, zeros));
    printf("load of a stored sector: %.1f\n", time_reload(8, 0, zeros));
    for (int stride : {1, 2, 3, 5, 8, 16, 32, 33, 64, 256, 1024})
        printf("records of %d words, one SM: %.2f\n", stride, time_records(1, stride, zeros));
    for (int stride : {1, 2, 3, 5, 8})
        printf("records of %d words, all SMs: %.2f\n", stride,
               time_records(properties().multiProcessorCount, stride, zeros));

    unsigned *pinned;
    CUDA(cudaMallocHost(&pinned, 4 * WORDS * sizeof *pinned));
    memset(pinned, 0, 4 * WORDS * sizeof *pinned);
    printf("pinned latency: %.0f\n", cycles_per_step(1, 1, 16, [=] __device__(int steps) {
               unsigned x = 0, first = unsigned(now() >> 12) % 256 * 2048;
               for (int i = 0; i < steps; i++)
                   x = __ldcg(pinned + first + i * 32 + x);
               return x;
           }));
}
