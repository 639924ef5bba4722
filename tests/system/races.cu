// Kernels whose results depend on the order in which blocks run. It prints a hash of each result,
// which must not depend on the host's threads, and checks what no order can change. The argument
// `stray` makes one thread fault, and `baton` makes blocks wait in turn.
#include "../programs/portable.cuh"

#include <cstdio>

constexpr int BLOCKS = 600, THREADS = 128, COUNT = BLOCKS * THREADS;

__global__ void draw_tickets(unsigned *values, unsigned *next) {
    unsigned mixed = threadIdx.x;
    for (unsigned i = 0; i < 4 + blockIdx.x % 13; i++)
        mixed = mixed * 33 + values[(mixed + blockIdx.x * THREADS) % COUNT];
    values[blockIdx.x * THREADS + threadIdx.x] = mixed + atomicAdd(next, 1);
}

__global__ void overwrite_neighbours(volatile unsigned *values) {
    for (unsigned i = 1; i < 8; i++) {
        unsigned place = ((blockIdx.x + i) * THREADS + threadIdx.x) % COUNT;
        values[place] = values[place] * 5 + blockIdx.x;
    }
}

__global__ void add_floats(const unsigned *values, float *sums) {
    atomicAdd(&sums[threadIdx.x], float(values[blockIdx.x * THREADS + threadIdx.x]));
}

__global__ void read_leftovers(unsigned *values) {
    __shared__ volatile unsigned left[THREADS];
    unsigned mixed = left[threadIdx.x];
    for (unsigned i = 0; i < 50 + blockIdx.x % 13; i++)
        mixed = mixed * mixed + i;
    left[threadIdx.x] = blockIdx.x;
    values[blockIdx.x * THREADS + threadIdx.x] += mixed + left[threadIdx.x ^ 1] / BLOCKS;
}

// Each block waits for the one before, with a plain load and a fence.
__global__ void pass_baton(unsigned *flags) {
    while (threadIdx.x == 0 && blockIdx.x && !flags[blockIdx.x - 1])
        __threadfence();
    if (threadIdx.x == 0)
        flags[blockIdx.x] = 1;
}

__global__ void stray(unsigned *values) {
    values[blockIdx.x == 333 && threadIdx.x == 77 ? 1ull << 40 : 0] = 1;
}

static void print_hash(const void *words, int count) {
    cudaDeviceSynchronize();
    unsigned hash = 0;
    for (int i = 0; i < count; i++)
        hash = hash * 1000003 + static_cast<const unsigned *>(words)[i];
    printf("hash %08x\n", hash);
}

int main(int argc, char **argv) {
    unsigned *values = nullptr;
    cudaMallocManaged(&values, (COUNT + THREADS + 1) * sizeof *values);
    cudaMemset(values, 0, (COUNT + THREADS + 1) * sizeof *values);
    float *sums = reinterpret_cast<float *>(values + COUNT);
    unsigned *next = values + COUNT + THREADS;
    if (argc > 1 && argv[1][0] == 'b') {
        pass_baton<<<64, THREADS>>>(values);
        return cudaDeviceSynchronize() != cudaSuccess;
    }
    if (argc > 1)
        stray<<<BLOCKS, THREADS>>>(values);
    draw_tickets<<<BLOCKS, THREADS>>>(values, next);
    print_hash(values, COUNT);
    read_leftovers<<<BLOCKS, THREADS>>>(values);
    overwrite_neighbours<<<BLOCKS, THREADS>>>(values);
    print_hash(values, COUNT);
    add_floats<<<BLOCKS, THREADS>>>(values, sums);
    print_hash(sums, THREADS);
    return *next != COUNT;
}
