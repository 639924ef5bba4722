// Three ways to add up a block: divergence, barriers, and shuffles.
//
// gpu: h100
#include "sample.cuh"

constexpr int BLOCKS = 1024, THREADS = 256;

// The threads that work are spread over all the warps.
__global__ void sum_interleaved(int *sums, const int *in) {
    __shared__ int partial[THREADS];
    int thread = threadIdx.x;
    partial[thread] = in[blockIdx.x * THREADS + thread];
    for (int step = 1; step < THREADS; step *= 2) {
        __syncthreads();
        if (thread % (2 * step) == 0)
            partial[thread] += partial[thread + step];
    }
    if (thread == 0)
        sums[blockIdx.x] = partial[0];
}

// They are side by side, so whole warps drop out.
__global__ void sum_sequential(int *sums, const int *in) {
    __shared__ int partial[THREADS];
    int thread = threadIdx.x;
    partial[thread] = in[blockIdx.x * THREADS + thread];
    for (int step = THREADS / 2; step; step /= 2) {
        __syncthreads();
        if (thread < step)
            partial[thread] += partial[thread + step];
    }
    if (thread == 0)
        sums[blockIdx.x] = partial[0];
}

// A warp needs no barrier to add up its own lanes.
__global__ void sum_shuffled(int *sums, const int *in) {
    int value = in[blockIdx.x * THREADS + threadIdx.x];
    for (int step = 16; step; step /= 2)
        value += __shfl_down_sync(~0u, value, step);
    if (threadIdx.x % 32 == 0)
        atomicAdd(&sums[blockIdx.x], value);
}

int main() {
    std::vector<int> numbers(BLOCKS * THREADS), expected(BLOCKS);
    int *sums = to_device(expected);
    for (int i = 0; i < BLOCKS * THREADS; i++)
        expected[i / THREADS] += numbers[i] = i % 1000;
    int *in = to_device(numbers);
    sum_interleaved<<<BLOCKS, THREADS>>>(sums, in);
    bool correct = matches("interleaved", sums, expected);
    sum_sequential<<<BLOCKS, THREADS>>>(sums, in);
    correct &= matches("sequential", sums, expected);
    sum_shuffled<<<BLOCKS, THREADS>>>(sums, in);
    correct &= matches("shuffled", sums, expected);
    return !correct;
}
