// SM cycles for each warp's step in chains of dependent FP64 operations: cuda-incore.
//
//     DFMA/WARPS/CHAINS   x * 0.9 + 0.5, with the chains interleaved
//     DDIV/WARPS/CHAINS   0.1 / (x + 0.2), one chain after another
//     DSQRT/WARPS/CHAINS  sqrt(x + 0.2), likewise
#include "curve.cuh"

constexpr int STEPS = 1024;

struct Result {
    long long cycles;
    double sum;
};

template <typename Iterate>
__device__ void time_block(int iterations, Result *result, Iterate step) {
    __syncthreads();
    long long start = clock64();
    double sum = step(iterations);
    if (sum == 1233)
        result->sum = sum;
    __syncthreads();
    if (threadIdx.x == 0)
        result->cycles = clock64() - start;
}

template <int CHAINS> __global__ void timed_interleaved(int iterations, int, Result *result) {
    time_block(iterations, result, [](int count) {
        double x[CHAINS], sum = 0;
        for (int chain = 0; chain < CHAINS; chain++)
            x[chain] = threadIdx.x + chain;
#pragma unroll 1
        for (int i = 0; i < count; i++) {
#pragma unroll
            for (int step = 0; step < STEPS / CHAINS * CHAINS; step++)
                x[step % CHAINS] = x[step % CHAINS] * 0.9 + 0.5;
        }
        for (double value : x)
            sum += value;
        return sum;
    });
}

template <bool ROOT> __global__ void timed_in_turn(int iterations, int chains, Result *result) {
    time_block(iterations, result, [chains](int count) {
        double x = threadIdx.x;
        for (int chain = 0; chain < count * chains; chain++) {
            for (int step = 0; step < STEPS / chains; step++)
                x = ROOT ? sqrt(x + 0.2) : 0.1 / (x + 0.2);
        }
        return x;
    });
}

static double measure(Point point) {
    void (*const interleaved[])(int, int, Result *) = {
        timed_interleaved<1>, timed_interleaved<2>, timed_interleaved<3>, timed_interleaved<4>,
        timed_interleaved<5>, timed_interleaved<6>, timed_interleaved<7>, timed_interleaved<8>};
    unsigned operation = point.choice({"DFMA", "DDIV", "DSQRT"});
    int warps = point.number(1, 1024 / LANES), chains = point.number(1, 8);
    auto kernel = operation == 0   ? interleaved[chains - 1]
                  : operation == 1 ? timed_in_turn<false>
                                   : timed_in_turn<true>;
    Buffer<Result> result(1);
    auto run = [&](int iterations) {
        kernel<<<1, warps * LANES>>>(iterations, chains, result.data);
        return (double)result.first().cycles;
    };
    int extra = (operation == 0 ? 8 : 1) * scale();
    run(1);
    return median_of([&] {
        double first = run(1);
        return (run(1 + extra) - first) / extra / (STEPS / chains * chains) / warps;
    });
}

int main(int argc, char **argv) {
    return print_points(argc, argv, measure,
                        {"DFMA/1/1", "DFMA/1/4", "DFMA/4/2", "DFMA/32/1", "DDIV/1/1", "DDIV/32/1",
                         "DSQRT/1/1", "DSQRT/32/1"});
}
