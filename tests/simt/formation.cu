// Kernels whose threads depend on one another in the ways that forming other warps could upset.
#include "../programs/check.cuh"

enum { BLOCKS = 6, THREADS = 128, ALL = BLOCKS * THREADS, ROUNDS = 5 };

__host__ __device__ __noinline__ int steps_to_one(unsigned value) {
    int steps = 0;
    for (; value != 1; steps++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    return steps;
}

// The shuffles need each warp's own threads back after a loop that compaction has mixed them in.
__global__ void sum_by_warp(int *sums) {
    int id = blockIdx.x * THREADS + threadIdx.x;
    int sum = steps_to_one(id % 23 + 1);
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_xor_sync(~0u, sum, distance);
    sums[id] = sum;
}

// Each side of the branch has atomics, and warps disagree on which side has the fewer threads.
__global__ void count_sides(int *counts) {
    int id = blockIdx.x * THREADS + threadIdx.x;
    if (id % 32 < id / 32) {
        for (int i = 0; i <= id % 3; i++)
            atomicAdd(&counts[atomicAdd(&counts[2], 0)], 1);
    } else {
        atomicMax(&counts[1], steps_to_one(id % 23 + 1));
    }
}

// The first two warps fill a buffer and the other two empty it, with a named barrier for each.
__global__ void hand_over(int *totals) {
    __shared__ int buffer[THREADS / 2];
    int slot = threadIdx.x % (THREADS / 2);
    int total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (threadIdx.x < THREADS / 2) {
            buffer[slot] = slot + round;
            asm volatile("bar.arrive 1, 128;" ::: "memory");
            asm volatile("bar.sync 2, 128;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 128;" ::: "memory");
            total += buffer[THREADS / 2 - 1 - slot];
            asm volatile("bar.arrive 2, 128;" ::: "memory");
        }
    }
    if (threadIdx.x >= THREADS / 2)
        totals[slot] = total;
}

// Each warp waits for the next, which one stack for the whole block would never run.
__global__ void wait_for_next_warp(volatile int *turn) {
    int warp = threadIdx.x / 32;
    while (*turn != THREADS / 32 - 1 - warp) {
    }
    __syncwarp();
    if (threadIdx.x % 32 == 0)
        *turn = THREADS / 32 - warp;
}

// Every block waits for all the others to have started.
__global__ void wait_for_grid(int *arrived, int *seen) {
    if (threadIdx.x == 0)
        atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < BLOCKS) {
    }
    seen[blockIdx.x * THREADS + threadIdx.x] = atomicAdd(arrived, 0);
}

int main() {
    Buffer<int> sums(ALL), counts(3), totals(THREADS / 2), turn(1), arrived(1), seen(ALL);
    sum_by_warp<<<BLOCKS, THREADS>>>(sums);
    expect("sums", sums, [](int id) {
        int sum = 0;
        for (int other = id / 32 * 32; other < id / 32 * 32 + 32; other++)
            sum += steps_to_one(other % 23 + 1);
        return sum;
    });
    count_sides<<<BLOCKS, THREADS>>>(counts);
    expect("sides", counts, [](int side) {
        int results[3] = {0, steps_to_one(19), 0};
        for (int id = 0; id < ALL; id++)
            results[0] += id % 32 < id / 32 ? id % 3 + 1 : 0;
        return results[side];
    });
    hand_over<<<1, THREADS>>>(totals);
    expect("named barriers", totals,
           [](int slot) { return ROUNDS * (THREADS / 2 - 1 - slot) + ROUNDS * (ROUNDS - 1) / 2; });
    wait_for_next_warp<<<1, THREADS>>>(turn);
    expect("turns", turn, [](int) { return THREADS / 32; });
    wait_for_grid<<<BLOCKS, THREADS>>>(arrived, seen);
    expect("grid", seen, [](int) { return int(BLOCKS); });
    return finish();
}
