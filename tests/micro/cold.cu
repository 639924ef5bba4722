// Cycles for what a kernel does for the first time. Run it with flushed caches: under Nsight
// Compute, or with --cache-control flush.
#include "probe.cuh"

__constant__ unsigned constants[8192];

// One thread times a chain of loads, after a first load that is timed apart.
template <class Load> __global__ void chain(Load load, int steps, i64 *cycles) {
    i64 times[2];
    unsigned x = 0;
    int step = 0;
#pragma unroll 1
    for (int part = 0; part < 2; part++) {
        i64 start = now();
#pragma unroll 1
        do
            x = load(step++, x);
        while (part && step <= steps);
        consume(x, cycles + 2);
        (part ? times[1] : times[0]) = now() - start;
    }
    cycles[0] = times[0];
    cycles[1] = times[1];
}

template <class Load> void measure(const char *name, size_t stride, int steps, Load load) {
    Buffer<i64> cycles(3);
    chain<<<1, 1>>>(load, steps, cycles.device);
    cycles.fetch();
    printf("%s, %zu B apart, first: %lld\n", name, stride, cycles[0]);
    printf("%s, %zu B apart, later: %.1f\n", name, stride, double(cycles[1]) / steps);
}

// Each line of code is run once. With SKIPS, all but a few instructions in each KiB are jumped
// over.
template <int LINES, bool SKIPS> __global__ void straight(unsigned x, unsigned never, i64 *cycles) {
    x += threadIdx.x;
    i64 start = now();
#pragma unroll
    for (int line = 0; line < LINES; line += 8) {
        if (!SKIPS || x == never) {
#pragma unroll
            for (int i = 0; i < 64; i++)
                asm volatile("mad.lo.u32 %0, %0, %0, %0;" : "+r"(x));
        }
        asm volatile("mad.lo.u32 %0, %0, %0, %0;" : "+r"(x));
    }
    consume(x, cycles + gridDim.x);
    cycles[blockIdx.x] = now() - start;
}

template <int LINES, bool SKIPS> void measure_code(int blocks) {
    Buffer<i64> cycles(blocks + 1);
    straight<LINES, SKIPS><<<blocks, 1>>>(0, 1, cycles);
    cycles.fetch();
    double total = 0;
    for (int i = 0; i < blocks; i++)
        total += cycles[i];
    printf("%d KiB of code, %s, %s: %.0f\n", LINES / 8, SKIPS ? "skipped" : "run",
           blocks > 1 ? "all SMs" : "one SM", total / blocks);
}

int main() {
    enum { STEPS = 31 };
    char *array;
    CUDA(cudaMalloc(&array, size_t(2) << 30));
    for (size_t stride : {32, 64, 128, 4 << 10, 64 << 10, 2 << 20, 16 << 20, 64 << 20}) {
        for (int step = 0; step <= STEPS; step++)
            CUDA(cudaMemset(array + step * stride, 0, 4));
        measure("global", stride, STEPS, [=] __device__(int step, unsigned x) {
            return __ldca((const unsigned *)(array + step * stride + x));
        });
    }
    for (unsigned stride : {64, 256, 1024})
        measure("constant", stride, STEPS,
                [=] __device__(int step, unsigned x) { return constants[step * stride / 4 + x]; });
    for (int blocks : {1, properties().multiProcessorCount}) {
        measure_code<8, false>(blocks);
        measure_code<32, false>(blocks);
        measure_code<128, false>(blocks);
        measure_code<512, false>(blocks);
        measure_code<32, true>(blocks);
        measure_code<128, true>(blocks);
    }
}
