// Three ways for a wave to add up its lanes: through LDS, by permutes, and with DPP.
//
// gpu: mi250x
#include "sample.cuh"

constexpr int WAVES = 4096, LANES = 64, THREADS = 256;

// A wave's lanes run together, so they need no barrier.
__global__ void sum_in_lds(int *sums, const int *in) {
    __shared__ volatile int partial[THREADS];
    int thread = threadIdx.x, i = blockIdx.x * THREADS + thread;
    partial[thread] = in[i];
    for (int step = LANES / 2; step; step /= 2) {
        if (thread % LANES < step)
            partial[thread] = partial[thread] + partial[thread + step];
    }
    if (thread % LANES == 0)
        sums[i / LANES] = partial[thread];
}

// A permute still makes the trip to the LDS, but stores nothing there.
__global__ void sum_permuted(int *sums, const int *in) {
    int i = blockIdx.x * THREADS + threadIdx.x, value = in[i];
    for (int step = LANES / 2; step; step /= 2)
        value += __shfl_xor(value, step);
    if (i % LANES == 0)
        sums[i / LANES] = value;
}

template <int PATTERN, int ROWS = 15> __device__ int plus_neighbour(int value) {
    return value + __builtin_amdgcn_update_dpp(0, value, PATTERN, ROWS, 15, true);
}

// An addition takes its operand from another lane: within rows of 16, and then from row to row.
__global__ void sum_dpp(int *sums, const int *in) {
    constexpr int SHIFT_RIGHT = 0x110, FROM_LANE_15 = 0x142, FROM_LANE_31 = 0x143;
    int i = blockIdx.x * THREADS + threadIdx.x, value = in[i];
    value = plus_neighbour<SHIFT_RIGHT + 1>(value);
    value = plus_neighbour<SHIFT_RIGHT + 2>(value);
    value = plus_neighbour<SHIFT_RIGHT + 4>(value);
    value = plus_neighbour<SHIFT_RIGHT + 8>(value);
    value = plus_neighbour<FROM_LANE_15, 0b1010>(value);
    value = plus_neighbour<FROM_LANE_31, 0b1100>(value);
    if (i % LANES == LANES - 1)
        sums[i / LANES] = value;
}

int main() {
    std::vector<int> numbers(WAVES * LANES), expected(WAVES);
    int *sums = to_device(expected);
    for (int i = 0; i < WAVES * LANES; i++)
        expected[i / LANES] += numbers[i] = i % 1000;
    int *in = to_device(numbers);

    sum_in_lds<<<WAVES * LANES / THREADS, THREADS>>>(sums, in);
    bool correct = matches("lds", sums, expected);
    sum_permuted<<<WAVES * LANES / THREADS, THREADS>>>(sums, in);
    correct &= matches("permutes", sums, expected);
    sum_dpp<<<WAVES * LANES / THREADS, THREADS>>>(sums, in);
    correct &= matches("dpp", sums, expected);
    return !correct;
}
