// Microbenchmarks that time themselves by the SM's clock, and would run unchanged on a GPU. Each
// line of output is a name, a colon and cycles.
#pragma once

#include "../../traces/async.cuh"

// The second run finds its code in the caches.
template <class... Parameters, class... Arguments>
void report(const char *name, void (*kernel)(float *, Parameters...), int blocks, int threads,
            Arguments... arguments) {
    static float *cycles;
    if (!cycles)
        cudaMallocManaged(&cycles, 1024);
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 100 << 10);
    for (int run = 0; run < 2; run++)
        kernel<<<blocks, threads, 100 << 10>>>(cycles, arguments...);
    if (cudaDeviceSynchronize() != cudaSuccess)
        exit(1);
    printf("%s: %.2f\n", name, *cycles);
}

enum { ROUNDS = 32 };

// An arrival that completes a phase, and the wait for it.
__global__ void mbarrier_round_trip(float *cycles) {
    __shared__ Barrier barrier;
    barrier.init(1);
    unsigned start = clock();
#pragma unroll
    for (int i = 0; i < ROUNDS; i++) {
        barrier.arrive();
        barrier.wait(i);
    }
    *cycles = float(clock() - start) / ROUNDS;
}

// One copy at a time. In a chase, each starts where the last one's first word says. They come from
// L2 or from DRAM, as the addresses allow.
enum { SPACING = (64 << 10) + 128 };

template <bool CHASE>
__global__ void copy_chain(float *cycles, const char *memory, unsigned *next, int bytes) {
    __shared__ Barrier barrier;
    volatile unsigned &first_word = dynamic_shared<unsigned>();
    barrier.init(1);
    if (!elected())
        return;
    unsigned offset = *next, start = clock();
    for (int i = 0; i < ROUNDS; i++) {
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], "
                     "[%1], %2, [%3];" ::"r"(shared_address((void *)&first_word)),
                     "l"(memory + offset), "r"(bytes), "r"(shared_address(&barrier))
                     : "memory");
        barrier.arrive_and_expect(bytes);
        barrier.wait(i);
        offset = CHASE ? first_word : (i + 1) % ROUNDS * SPACING;
    }
    *cycles = float(clock() - start) / ROUNDS;
    *next = offset;
}

// A tile's copy, long after nothing, a plain prefetch or a tiled one has asked for it.
__global__ void copy_after_prefetch(float *cycles, const __grid_constant__ CUtensorMap map,
                                    const bf16 *matrix, int *row, int prefetch) {
    __shared__ Barrier barrier;
    barrier.init(1);
    if (!elected())
        return;
    if (prefetch == 1)
        asm volatile(
            "cp.async.bulk.prefetch.L2.global [%0], 1024;" ::"l"(matrix + *row * TILE_COLUMNS));
    if (prefetch == 2)
        asm volatile("cp.async.bulk.prefetch.tensor.2d.L2.global [%0, {0, %1}];" ::"l"(&map),
                     "r"(*row));
    __nanosleep(2000);
    unsigned start = clock();
    load_tile(&dynamic_shared<char>(), map, *row, 0, barrier);
    barrier.arrive_and_expect(1024);
    barrier.wait(0);
    *cycles = clock() - start;
    *row += 8;
}

static void report_prefetches() {
    const char *names[] = {"tile, cold", "tile, prefetched", "tile, prefetched by map"};
    bf16 *matrix;
    int *row;
    cudaMalloc(&matrix, 1 << 20);
    cudaMalloc(&row, sizeof *row);
    cudaMemset(row, 0, sizeof *row);
    for (int i = 0; i < 3; i++)
        report(names[i], copy_after_prefetch, 1, 1, tiles_of(matrix, 64, TILE_COLUMNS, 8), matrix,
               row, i);
}

// The chain is a circle, which the first run either covers or does not.
template <bool CHASE> void report_copies(const char *name, int bytes, bool cached) {
    enum { FLUSH = 256 << 20 };
    char *memory;
    unsigned *next;
    int links = cached ? ROUNDS : 2 * ROUNDS;
    cudaMalloc(&memory, links * SPACING + FLUSH);
    cudaMalloc(&next, sizeof *next);
    cudaMemset(next, 0, sizeof *next);
    for (int i = 0; i < links; i++) {
        unsigned offset = (i + 1) % links * SPACING;
        cudaMemcpy(memory + i * SPACING, &offset, sizeof offset, cudaMemcpyDefault);
    }
    cudaMemset(memory + links * SPACING, 0, cached ? 0 : FLUSH);
    report(name, copy_chain<CHASE>, 1, 1, memory, next, bytes);
    cudaFree(memory);
}
