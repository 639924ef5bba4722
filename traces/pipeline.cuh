// The ring of stages that the wgmma and tcgen05 GEMMs share, and the thread that fills it.
#pragma once

#include "async.cuh"
#include "gemm.cuh"

constexpr int TILE_M = 128, TILE_N = 256;

struct Ring {
    struct {
        bf16 a[TILE_M][TILE_COLUMNS], b[TILE_N][TILE_COLUMNS];
    } stages[MOST_STAGES];
    Barrier full[MOST_STAGES], empty[MOST_STAGES], done;
    uint32_t sums;

    __device__ void init(int readers) {
        for (int i = 0; i < MOST_STAGES; i++) {
            full[i].init(1);
            empty[i].init(readers);
        }
        done.init(1);
    }
};

struct Position {
    int stage = 0, round = 0;

    __device__ void advance(int stages) {
        round += ++stage == stages;
        stage = stage == stages ? 0 : stage;
    }
};

struct Maps {
    CUtensorMap a, b;
};

__device__ inline void keep_filling(Ring &ring, const Maps &maps, const Gemm &gemm) {
    Position at;
    for (int k = 0; k < gemm.depth; k += TILE_COLUMNS, at.advance(gemm.stages)) {
        ring.empty[at.stage].wait(at.round - 1);
        ring.full[at.stage].arrive_and_expect(sizeof ring.stages[0]);
        load_tile(ring.stages[at.stage].a, maps.a, blockIdx.y * TILE_M, k, ring.full[at.stage]);
        load_tile(ring.stages[at.stage].b, maps.b, blockIdx.x * TILE_N, k, ring.full[at.stage]);
    }
}

inline int run_gemm(void (*kernel)(Maps, Gemm), int threads, Gemm gemm) {
    Maps maps = {tiles_of(gemm.a, gemm.side, gemm.depth, TILE_M),
                 tiles_of(gemm.b, gemm.side, gemm.depth, TILE_N)};
    int bytes = sizeof(Ring) + 1024;
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    kernel<<<dim3(gemm.side / TILE_N, gemm.side / TILE_M), threads, bytes>>>(maps, gemm);
    return gemm.check();
}
