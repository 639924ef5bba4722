// A GEMM in Ampere's way: cp.async fills a ring of stages, and ldmatrix feeds mma.sync.
//
// gpu: a100
#include "gemm.cuh"

#include <cuda_pipeline.h>

constexpr int TILE = 128, STEP = 32, THREADS = 128;

// The padding spreads ldmatrix's eight rows over all the banks.
struct Stage {
    __nv_bfloat16 tiles[2][TILE][STEP + 8];
};

__device__ void fill(Stage &stage, const Gemm &gemm, int k) {
    for (int i = threadIdx.x; k < gemm.depth && i < TILE * STEP / 8; i += THREADS) {
        int row = i / (STEP / 8), column = i % (STEP / 8) * 8;
        __pipeline_memcpy_async(&stage.tiles[0][row][column],
                                gemm.a + (blockIdx.y * TILE + row) * gemm.depth + k + column, 16);
        __pipeline_memcpy_async(&stage.tiles[1][row][column],
                                gemm.b + (blockIdx.x * TILE + row) * gemm.depth + k + column, 16);
    }
    __pipeline_commit();
}

// Sixteen rows and columns.
__device__ void load_fragment(unsigned (&words)[4], const __nv_bfloat16 (*rows)[STEP + 8], int k) {
    int lane = threadIdx.x % 32;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(unsigned(__cvta_generic_to_shared(&rows[lane % 16][k + lane / 16 * 8]))));
}

__device__ void multiply(float (&sums)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// Each warp has a quarter of the tile.
__global__ void __launch_bounds__(THREADS) gemm_mma(Gemm gemm) {
    extern __shared__ Stage stages[];
    int lane = threadIdx.x % 32, top = threadIdx.x / 64 * 64, left = threadIdx.x / 32 % 2 * 64;
    float sums[4][8][4] = {};
    for (int i = 0; i < gemm.stages - 1; i++)
        fill(stages[i], gemm, i * STEP);
    for (int k = 0, stage = 0, last = gemm.stages - 1; k < gemm.depth; k += STEP) {
        __syncthreads();
        fill(stages[last], gemm, k + (gemm.stages - 1) * STEP);
        __pipeline_wait_prior(gemm.stages - 1);
        __syncthreads();
        for (int part = 0; part < STEP; part += 16) {
            unsigned a[4][4], b[4][4];
            for (int i = 0; i < 4; i++) {
                load_fragment(a[i], stages[stage].tiles[0] + top + 16 * i, part);
                load_fragment(b[i], stages[stage].tiles[1] + left + 16 * i, part);
            }
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 8; j++)
                    multiply(sums[i][j], a[i], b[j / 2][j % 2], b[j / 2][j % 2 + 2]);
        }
        last = stage;
        stage = stage + 1 == gemm.stages ? 0 : stage + 1;
    }
    float *c = gemm.c + (blockIdx.y * TILE + top + lane / 4) * gemm.side + blockIdx.x * TILE +
               left + lane % 4 * 2;
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++)
            *(float2 *)&c[8 * i * gemm.side + 8 * j] = {sums[i / 2][j][i % 2 * 2],
                                                        sums[i / 2][j][i % 2 * 2 + 1]};
}

int main(int argc, char **argv) {
    Gemm gemm(argc, argv);
    int bytes = gemm.stages * sizeof(Stage);
    cudaFuncSetAttribute(gemm_mma, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    gemm_mma<<<dim3(gemm.side / TILE, gemm.side / TILE), THREADS, bytes>>>(gemm);
    return gemm.check();
}
