// A GEMM in Blackwell's way: one thread feeds a ring of stages by TMA, and another multiplies from
// it into tensor memory. The warps have work only at the end.
//
// gpu: b200
#include "pipeline.cuh"
#include "tcgen05.cuh"

constexpr int THREADS = 128;

__device__ void keep_multiplying(Ring &ring, const Gemm &gemm) {
    Position at;
    uint32_t sums = ring.sums;
    for (int k = 0; k < gemm.depth; k += TILE_COLUMNS, at.advance(gemm.stages)) {
        ring.full[at.stage].wait(at.round);
        for (int part = 0; part < TILE_COLUMNS; part += 16)
            multiply(sums, tile_descriptor(&ring.stages[at.stage].a[0][part]),
                     tile_descriptor(&ring.stages[at.stage].b[0][part]), bf16_form(TILE_M, TILE_N),
                     k + part > 0);
        arrive_after_multiplying(ring.empty[at.stage]);
    }
    arrive_after_multiplying(ring.done);
}

__global__ void __launch_bounds__(THREADS)
    gemm_tcgen05(const __grid_constant__ Maps maps, Gemm gemm) {
    Ring &ring = dynamic_shared<Ring>();
    int warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
    if (threadIdx.x == 0)
        ring.init(1);
    if (warp == 1)
        allocate_columns(&ring.sums, TILE_N);
    sync_tensor_memory();
    if (warp == 0 && elected())
        keep_filling(ring, maps, gemm);
    if (warp == 1 && elected())
        keep_multiplying(ring, gemm);
    __syncwarp();
    ring.done.wait(0);

    // A thread holds a row, so the tile is turned in shared memory to make the stores coalesce.
    auto &turned = ((float(*)[32][33])ring.stages)[warp];
    float *c = gemm.c + (blockIdx.y * TILE_M + 32 * warp) * gemm.side + blockIdx.x * TILE_N;
    for (int column = 0, lane = threadIdx.x % 32; column < TILE_N; column += 32) {
        float values[32];
        load_columns(values, ring.sums + column);
        for (int i = 0; i < 32; i++)
            turned[lane][i] = values[i];
        __syncwarp();
        for (int row = 0; row < 32; row++)
            c[row * gemm.side + column + lane] = turned[row][lane];
        __syncwarp();
    }
    sync_tensor_memory();
    if (warp == 1)
        free_columns(ring.sums, TILE_N);
}

int main(int argc, char **argv) {
    return run_gemm(gemm_tcgen05, THREADS, Gemm(argc, argv));
}
