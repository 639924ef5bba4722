// Read bandwidth in GB/s against footprint.
//
//     A/KIB, B/KIB         gpu-cache: a block on each SM reads the whole buffer; L1, then L2
//     L2A/KIB, L2B/KIB     gpu-l2-cache: blocks read slices of 512 KiB; L2, then DRAM
#include "curve.cuh"

#include <utility>

constexpr int UNROLL = 32, MOST_UNROLLED = 63;

// Variant A multiplies floats from two halves of the buffer, and B adds up doubles.
__device__ __forceinline__ float term(const float *at, size_t half) {
    return at[0] * at[half];
}

__device__ __forceinline__ double term(const double *at, size_t) {
    return at[0];
}

template <int STEPS, int THREADS, typename T>
__device__ __forceinline__ void add_steps(T &sum, const T *at, size_t half) {
#pragma unroll
    for (int step = 0; step < STEPS; step++)
        sum += term(at + step * THREADS, half);
}

__host__ __device__ constexpr int passes_unrolled(int steps) {
    return steps < UNROLL ? UNROLL / steps : 1;
}

template <typename T, int THREADS, int STEPS>
__global__ void timed_short_passes(T *buffer, int passes, int zero) {
    const T *at = buffer + threadIdx.x;
    T sum = 0;
#pragma unroll 1
    for (int pass = 0; pass < passes; pass += passes_unrolled(STEPS)) {
#pragma unroll
        for (int i = 0; i < passes_unrolled(STEPS); i++) {
            at += zero;
            add_steps<STEPS, THREADS>(sum, at, STEPS * THREADS);
            sum *= T(1.3);
        }
    }
    if (sum == T(1233))
        buffer[threadIdx.x] = sum;
}

// What is left after the unrolled loop is straight code too, as when the length is a constant.
template <int STEPS, int THREADS, typename T>
__device__ __forceinline__ void add_rest(T &sum, const T *at, size_t half, int steps) {
    if constexpr (STEPS > 0) {
        if (steps & STEPS) {
            add_steps<STEPS, THREADS>(sum, at, half);
            at += STEPS * THREADS;
        }
        add_rest<STEPS / 2, THREADS>(sum, at, half, steps);
    }
}

template <typename T, int THREADS>
__global__ void timed_long_passes(T *buffer, size_t half, int steps, int passes, int zero) {
    const T *start = buffer + threadIdx.x;
    T sum = 0;
#pragma unroll 1
    for (int pass = 0; pass < passes; pass++) {
        const T *at = start += zero;
#pragma unroll 1
        for (int step = UNROLL; step <= steps; step += UNROLL, at += UNROLL * THREADS)
            add_steps<UNROLL, THREADS>(sum, at, half);
        add_rest<UNROLL / 2, THREADS>(sum, at, half, steps);
        sum *= T(1.3);
    }
    if (sum == T(1233))
        buffer[threadIdx.x] = sum;
}

template <typename T> using ShortKernel = void (*)(T *, int, int);

template <typename T, int THREADS, int... LESS>
ShortKernel<T> short_kernel(int steps, std::integer_sequence<int, LESS...>) {
    const ShortKernel<T> kernels[] = {timed_short_passes<T, THREADS, LESS + 1>...};
    return kernels[steps - 1];
}

constexpr int RUN_STEPS = 2 * UNROLL;

// With every offset a constant, as in the original, the compiler keeps more loads in flight.
template <typename T, int THREADS>
__global__ void timed_runs(T *buffer, unsigned first, unsigned count, unsigned runs) {
    constexpr size_t HALF = RUN_STEPS * THREADS, VALUES = HALF * 8 / sizeof(T);
    T sum = 0;
#pragma unroll 1
    for (unsigned run = first; run < first + count; run++) {
        const T *at = buffer + run % runs * VALUES + threadIdx.x;
#pragma unroll UNROLL
        for (int i = 0; i < RUN_STEPS * THREADS; i += THREADS)
            sum += term(at + i, HALF);
        sum *= T(1.3);
    }
    if (sum == T(1233))
        buffer[threadIdx.x] = sum;
}

// Every load misses L1, so a few runs of one pass stand for all of it.
template <typename T, int THREADS> double stretch_bandwidth(T *buffer, size_t n) {
    size_t runs = n / THREADS / RUN_STEPS, sms = gpu().multiProcessorCount, done = 0;
    auto run = [&](size_t count) {
        timed_runs<T, THREADS><<<sms, THREADS>>>(buffer, done, count, runs);
        done += count;
    };
    // A few blocks are enough to leave a copy in each half of L2.
    size_t warming = scale() > 1 ? sms : 2;
    auto prepare = [&] {
        done = 0;
        if (beyond_l2(n * 8))
            evict_l2();
        else
            timed_runs<T, THREADS><<<warming, THREADS>>>(buffer, 0, runs, runs);
    };
    return scale() * RUN_STEPS * THREADS * 8.0 * sms /
           extra_nanoseconds(prepare, run, 1, 1 + scale());
}

template <typename T, int THREADS, int MOST = MOST_UNROLLED>
double shared_buffer_bandwidth(Point point, size_t kib) {
    size_t n = kib * KIB / 8, sms = gpu().multiProcessorCount;
    int steps = n / THREADS;
    point.require(n % THREADS == 0, "the footprint is not a whole number of steps");
    Buffer<T> buffer(n * 8 / sizeof(T));
    if (n * 8 > l1_bytes() * 7 / 4 && steps >= 2 * RUN_STEPS)
        return stretch_bandwidth<T, THREADS>(buffer.data, n);
    size_t group = passes_unrolled(steps);
    // Warps finish unevenly, which takes many steps to outweigh. Misses are too dear for that.
    size_t extra_steps = (n * 8 <= l1_bytes() * 5 / 4 ? 24 : 4) * UNROLL * scale();
    size_t extra = divide_up(extra_steps, group * steps) * group;
    auto run = [&](size_t passes) {
        if (steps > MOST)
            timed_long_passes<T, THREADS><<<sms, THREADS>>>(buffer.data, n, steps, passes, 0);
        else
            short_kernel<T, THREADS>(
                steps, std::make_integer_sequence<int, MOST>())<<<sms, THREADS>>>(buffer.data,
                                                                                  passes, 0);
    };
    return extra * n * 8.0 * sms /
           extra_nanoseconds([&] { run(group); }, run, 2 * group, 2 * group + extra);
}

constexpr unsigned SLICE_THREADS = 1024, SLICE_BYTES = 512 * KIB, SLICE_UNROLL = 4;

// One wave of blocks does a few steps. In a long launch the blocks that share a slice are spread
// evenly over its steps, so here they start that way.
template <unsigned LOADS>
__global__ void __launch_bounds__(SLICE_THREADS, 2)
    timed_slices(double *buffer, size_t slices, unsigned first, unsigned count) {
    constexpr unsigned WIDTH = LOADS * SLICE_THREADS, STEPS = SLICE_BYTES / 8 / WIDTH;
    unsigned place = blockIdx.x * slices * STEPS / gridDim.x, slice = place / STEPS;
    first += place % STEPS;
    double sum = 0;
#pragma unroll SLICE_UNROLL
    for (unsigned i = 0; i < count * SLICE_UNROLL; i++) {
        const double *at = buffer + WIDTH * (slices * ((first + i) % STEPS) + slice) + threadIdx.x;
        sum += LOADS == 2 ? at[0] * at[SLICE_THREADS] : at[0];
    }
    if (sum == 1233)
        buffer[threadIdx.x] = sum;
}

template <unsigned LOADS> double sliced_bandwidth(size_t kib) {
    size_t slices = kib * KIB / SLICE_BYTES, bytes = slices * SLICE_BYTES, done = 0;
    size_t blocks = gpu().multiProcessorCount * blocks_per_sm(timed_slices<LOADS>, SLICE_THREADS);
    size_t step_bytes = blocks * LOADS * SLICE_UNROLL * SLICE_THREADS * 8;
    size_t shorter = 1, longer = shorter + std::min(2 * scale(), 12u) / LOADS;
    bool resident = bytes <= l2_bytes() / 2;
    Buffer<double> buffer(bytes / 8);
    auto run = [&](size_t count) {
        timed_slices<LOADS>
            <<<blocks, SLICE_THREADS>>>(buffer.data, slices, done * SLICE_UNROLL, count);
        done += resident ? 0 : count;
    };
    auto prepare = [&] {
        if (beyond_l2(bytes))
            evict_l2();
        else
            run(resident ? longer : divide_up(2 * bytes, step_bytes));
    };
    return (longer - shorter) * step_bytes / extra_nanoseconds(prepare, run, shorter, longer);
}

static double measure(Point point) {
    unsigned variant = point.choice({"A", "B", "L2A", "L2B"});
    size_t kib = point.number(variant < 2 ? 1 : 512, 1 << 24);
    if (variant >= 2)
        return variant == 2 ? sliced_bandwidth<2>(kib) : sliced_bandwidth<1>(kib);
    if (variant == 1)
        return shared_buffer_bandwidth<double, 256>(point, kib);
    if (kib == 1)
        return shared_buffer_bandwidth<float, 128, 1>(point, kib);
    if (kib == 2 || kib == 6)
        return shared_buffer_bandwidth<float, 256, 3>(point, kib);
    return shared_buffer_bandwidth<float, 512>(point, kib);
}

int main(int argc, char **argv) {
    return print_points(argc, argv, measure,
                        {"A/4", "A/64", "A/280", "A/4044", "A/149788", "B/64", "B/4044", "L2A/8192",
                         "L2A/40448", "L2A/1064448", "L2B/8192", "L2B/1064448"});
}
