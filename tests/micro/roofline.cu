// FP32 GFLOP/s against the multiply-adds that follow each load: gpu-roofline. STEPS is a constant
// in each kernel, so it must be one of those listed below.
//
//     A/STEPS   both chains step with the first pair of values; unrolling is left to the compiler
//     B/STEPS   each chain steps with its own pair; the outer loop stays rolled
#include "curve.cuh"

constexpr int THREADS = 256, BLOCK_VALUES = THREADS * 4000;

__device__ unsigned sm_number() {
#ifdef __HIP__
    return __smid();
#else
    unsigned number;
    asm("mov.u32 %0, %%smid;" : "=r"(number));
    return number;
#endif
}

// Whether the block is on SM 0. Any other keeps its place until all have been dealt out.
__device__ __noinline__ bool is_chosen(unsigned *chosen) {
    bool here = sm_number() == 0;
    if (threadIdx.x == 0 && here)
        atomicAdd(chosen, 1);
    for (long long start = clock64(); threadIdx.x == 0 && clock64() - start < 6000;)
        __nanosleep(500);
    __syncthreads();
    return here;
}

template <bool OWN_PAIR, int STEPS>
__device__ __forceinline__ float iteration(const float *first, const float *second) {
    float a = first[0], b = second[0], a2 = first[THREADS], b2 = second[THREADS];
    float v = a - b, v2 = a2 - b2;
    for (int step = 0; step < STEPS; step++) {
        v = v * a - b;
        v2 = OWN_PAIR ? v2 * a2 - b2 : v2 * a - b;
    }
    return v + v2;
}

template <bool B, int STEPS>
__global__ void timed_roofline(const float *first, const float *second, int iterations, float *sums,
                               unsigned *chosen) {
    if (chosen && !is_chosen(chosen))
        return;
    size_t start = (size_t)blockIdx.x * BLOCK_VALUES + threadIdx.x;
    first += start, second += start;
    float sum = 0;
    if (B) {
#pragma unroll 1
        for (int i = 0; i < iterations; i++)
            sum += iteration<B, STEPS>(first + 2 * THREADS * i, second + 2 * THREADS * i);
    } else {
        for (int i = 0; i < iterations; i++)
            sum += iteration<B, STEPS>(first + 2 * THREADS * i, second + 2 * THREADS * i);
    }
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

using Kernel = decltype(&timed_roofline<false, 0>);

template <bool B, int... STEPS> Kernel kernel_among(int steps) {
    Kernel found = nullptr;
    ((found = steps == STEPS ? timed_roofline<B, STEPS> : found), ...);
    return found;
}

static Kernel kernel_for(bool b, int steps) {
    if (b)
        return kernel_among<true, 0, 1, 2, 4, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104,
                            112, 120, 128, 136, 144, 152, 160, 168, 176, 184, 192, 200, 208, 216,
                            224, 232, 240, 248, 256, 264, 272, 280, 288, 296, 304, 312, 320, 328,
                            336, 344, 352, 360, 368, 376, 384, 392, 400, 408, 416, 432, 440, 448,
                            464, 488, 504, 512>(steps);
    return kernel_among<false, 0, 1, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 28, 32, 36, 40, 44,
                        48, 54, 60, 66, 72, 80, 88, 96, 106, 116, 126, 138, 150, 164, 178, 194, 212,
                        230, 250, 272, 296, 322, 350, 380, 412, 448, 486, 528, 574, 622, 674, 732,
                        794, 862, 934, 1012>(steps);
}

static double peak_dram_bandwidth() {
#ifdef __HIP__
    int kilohertz = gpu().memoryClockRate;
#else
    int kilohertz;
    MUST(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, 0));
#endif
    return 2e-6 * kilohertz * gpu().memoryBusWidth / 8;
}

// In GB/s. With `one_sm` only SM 0 works, and the figure is as if all did as well as it.
static double bandwidth(Point point, Kernel kernel, bool one_sm, size_t shorter, size_t longer) {
    size_t each = blocks_per_sm(kernel, THREADS), blocks = each * gpu().multiProcessorCount;
    point.require(1 + shorter + longer <= BLOCK_VALUES / (2 * THREADS), "MICRO_SCALE is too large");
    Buffer<float> first(blocks * BLOCK_VALUES), second(blocks * BLOCK_VALUES), sums(blocks);
    Buffer<unsigned> chosen(1);
    size_t done = 0;
    auto run = [&](size_t iterations) {
        kernel<<<iterations ? blocks : 1, THREADS>>>(first.data + done, second.data + done,
                                                     iterations, sums.data,
                                                     one_sm ? chosen.data : nullptr);
        done += iterations * 2 * THREADS;
    };
    auto prepare = [&] {
        done = 0;
        MUST(cudaMemset(chosen.data, 0, sizeof(unsigned)));
        evict_l2();
    };
    double nanoseconds = extra_nanoseconds(prepare, run, shorter, longer);
    // If SM 0 was not given exactly its share, it stands for nothing.
    if (one_sm && chosen.first() != 3 * each)
        return INFINITY;
    return (longer - shorter) * blocks * THREADS * 16.0 / nanoseconds;
}

static double measure(Point point) {
    bool b = point.choice({"A", "B"});
    int steps = point.number(0, 1 << 20);
    Kernel kernel = kernel_for(b, steps);
    point.require(kernel, "no kernel has that many steps");
    // SMs do not slow each other while DRAM has plenty to spare. A longer run does without that.
    size_t unit = steps > 256 ? 2 : 4;
    double rate = bandwidth(point, kernel, true, unit, unit + 4 * unit * std::min(scale(), 64u));
    unit = steps > 16 ? 2 : 4;
    if (rate > 0.7 * peak_dram_bandwidth() || scale() > 1)
        rate = bandwidth(point, kernel, false, unit, unit + 2 * unit * scale());
    return rate * (steps + 1) / 4;
}

int main(int argc, char **argv) {
    return print_points(
        argc, argv, measure,
        {"A/0", "A/16", "A/48", "A/96", "A/250", "A/1012", "B/8", "B/40", "B/128", "B/400"});
}
