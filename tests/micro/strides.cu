// Bytes that one SM's L1 delivers in a cycle, against access pattern: gpu-strides. TYPE is float or
// double.
//
//     TYPE/stride/N   neighbouring threads are N elements apart
//     TYPE/block/N    the block is N threads wide, and its rows are 4098 elements apart
#include "curve.cuh"

constexpr int THREADS = 1024, LOADS = 8, PITCH = 4098;

template <typename T>
__global__ void timed_strides(T *buffer, int stride, int pitch, int iterations, int zero,
                              long long *cycles) {
    const T *at = buffer + threadIdx.x % 64 * stride + (threadIdx.y % 32 + 1) * pitch;
    T sum = 0;
    __syncthreads();
    long long start = clock64();
#pragma unroll 1
    for (int i = 0; i < iterations; i++) {
        at += zero;
#pragma unroll
        for (int load = 0; load < LOADS; load += 2)
            sum += at[4 * load] * at[4 * load + 4];
    }
    if (sum == T(1233))
        buffer[0] = sum;
    __syncthreads();
    if (threadIdx.x + threadIdx.y == 0)
        *cycles = clock64() - start;
}

template <typename T> double bytes_per_cycle(Point point) {
    bool rows = point.choice({"stride", "block"});
    int n = point.number(rows, THREADS);
    point.require(!rows || THREADS % n == 0, "the width must divide 1024");
    Buffer<T> buffer(33 * PITCH + 64 * THREADS);
    Buffer<long long> cycles(1);
    auto run = [&](int iterations) {
        timed_strides<<<1, rows ? dim3(n, THREADS / n) : dim3(THREADS)>>>(
            buffer.data, rows ? 1 : n, rows ? PITCH : 0, iterations, 0, cycles.data);
        return (double)cycles.first();
    };
    int shorter = 32, extra = 256 * scale();
    run(1);
    return median_of([&] {
        double first = run(shorter);
        return 1.0 * extra * THREADS * LOADS * sizeof(T) / (run(shorter + extra) - first);
    });
}

static double measure(Point point) {
    return point.choice({"float", "double"}) ? bytes_per_cycle<double>(point)
                                             : bytes_per_cycle<float>(point);
}

int main(int argc, char **argv) {
    return print_points(argc, argv, measure,
                        {"float/stride/1", "float/stride/2", "float/stride/3", "float/stride/7",
                         "float/stride/13", "float/stride/32", "float/stride/33", "double/stride/1",
                         "double/stride/5", "double/stride/16", "double/stride/45", "float/block/1",
                         "float/block/4", "float/block/16", "double/block/2", "double/block/32"});
}
