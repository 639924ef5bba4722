// Lanes of one warp that wait for each other, and so finish only if each makes progress.
#include "check.cuh"

enum { BLOCKS = 2, THREADS = 64 };

__device__ void add_under_lock(int *lock, volatile int *total, int amount) {
    while (atomicCAS(lock, 0, 1) != 0) {
    }
    __threadfence();
    *total = *total + amount;
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void global_lock(int *lock, int *total) {
    add_under_lock(lock, total, threadIdx.x + 1);
}

__global__ void shared_lock(int *totals) {
    __shared__ int lock, total;
    if (threadIdx.x == 0)
        lock = total = 0;
    __syncthreads();
    add_under_lock(&lock, &total, threadIdx.x + 1);
    __syncthreads();
    if (threadIdx.x == 0)
        totals[blockIdx.x] = total;
}

// The last thread goes first, against the order in which lanes are usually chosen.
__global__ void take_turns(volatile int *turn, int *order) {
    while (*turn != THREADS - 1 - threadIdx.x)
        __nanosleep(20);
    order[*turn] = threadIdx.x;
    __threadfence();
    *turn = *turn + 1;
}

// Each side of a branch waits for the other.
__global__ void ping_pong(volatile int *ball) {
    if (threadIdx.x == 0) {
        for (int i = 0; i < 10; i += 2) {
            while (*ball != i) {
            }
            *ball = i + 1;
        }
    } else if (threadIdx.x == 1) {
        while (*ball < 10) {
            int seen = *ball;
            if (seen % 2)
                *ball = seen + 1;
        }
    }
}

int main() {
    const int sum = THREADS * (THREADS + 1) / 2;
    Buffer<int> lock(1), total(1), totals(BLOCKS), turn(1), order(THREADS), ball(1);
    global_lock<<<BLOCKS, THREADS>>>(lock, total);
    expect("global lock", total, [&](int) { return BLOCKS * sum; });
    shared_lock<<<BLOCKS, THREADS>>>(totals);
    expect("shared lock", totals, [&](int) { return sum; });
    take_turns<<<1, THREADS>>>(turn, order);
    expect("turns", order, [](int i) { return THREADS - 1 - i; });
    ping_pong<<<1, 32>>>(ball);
    expect("ping pong", ball, [](int) { return 10; });
    return finish();
}
