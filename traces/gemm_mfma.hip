// A GEMM in CDNA's way: registers hold the next step while MFMAs take this one from LDS.
//
// gpu: mi300a
#include "gemm.cuh"

constexpr int TILE = 128, STEP = 32, THREADS = 256, PIECES = TILE * STEP / 8 / THREADS;

typedef short Four __attribute__((ext_vector_type(4)));
typedef short Eight __attribute__((ext_vector_type(8)));
typedef float Sums __attribute__((ext_vector_type(16)));

// Each wave has a quarter of the tile.
__global__ void __launch_bounds__(THREADS) gemm_mfma(Gemm gemm) {
    // The padding spreads a column over all the banks.
    __shared__ Four tiles[2][TILE][STEP / 4 + 1];
    int lane = threadIdx.x % 64, top = threadIdx.x / 128 * 64, left = threadIdx.x / 64 % 2 * 64;
    int row = threadIdx.x / 4, column = threadIdx.x % 4 * 8;
    const Bfloat *corners[] = {gemm.a + (blockIdx.y * TILE + row) * gemm.depth + column,
                               gemm.b + (blockIdx.x * TILE + row) * gemm.depth + column};
    Eight next[2 * PIECES];
    auto fetch = [&](int k) {
        for (int i = 0; i < 2 * PIECES; i++)
            next[i] = *(const Eight *)(corners[i / PIECES] + i % PIECES * 64 * gemm.depth + k);
    };
    Sums sums[2][2] = {};
    fetch(0);
    for (int k = STEP; k <= gemm.depth; k += STEP) {
        __syncthreads();
        for (int i = 0; i < 2 * PIECES; i++) {
            Four *place = &tiles[i / PIECES][i % PIECES * 64 + row][column / 4];
            place[0] = next[i].lo;
            place[1] = next[i].hi;
        }
        __syncthreads();
        if (k < gemm.depth)
            fetch(k);
        for (int part = 0; part < STEP / 8; part++)
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 2; j++)
                    sums[i][j] = __builtin_amdgcn_mfma_f32_32x32x8bf16_1k(
                        tiles[0][top + 32 * i + lane % 32][2 * part + lane / 32],
                        tiles[1][left + 32 * j + lane % 32][2 * part + lane / 32], sums[i][j], 0, 0,
                        0);
    }
    float *c = gemm.c + (blockIdx.y * TILE + top + lane / 32 * 4) * gemm.side + blockIdx.x * TILE +
               left + lane % 32;
    for (int i = 0; i < 32; i++)
        for (int j = 0; j < 2; j++)
            c[(i / 4 * 8 + i % 4) * gemm.side + 32 * j] = sums[i / 16][j][i % 16];
}

int main(int argc, char **argv) {
    Gemm gemm(argc, argv);
    gemm_mfma<<<dim3(gemm.side / TILE, gemm.side / TILE), THREADS>>>(gemm);
    return gemm.check();
}
