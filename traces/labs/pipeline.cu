// A TMA pipeline. One thread asks for tiles ahead, while all work on the one that has landed.
// Try: more or less WORK; 512 threads, which doubles the tile.
#include <cuda/ptx>
using namespace cuda::ptx;

constexpr int THREADS = 256, TILES = 48, WORK = 40;

__device__ void fetch(float4 *tile, const float4 *from, uint64_t *landed) {
    uint32_t bytes = THREADS * sizeof(float4);
    mbarrier_arrive_expect_tx(sem_release, scope_cta, space_shared, landed, bytes);
    cp_async_bulk(space_cluster, space_global, tile, from, bytes, landed);
}

template <int STAGES> __global__ void stages(float *out, const float4 *in) {
    __shared__ float4 tiles[STAGES][THREADS];
    __shared__ uint64_t landed[STAGES];
    for (int i = 0; i < STAGES && threadIdx.x == 0; i++) {
        mbarrier_init(&landed[i], 1);
        fence_proxy_async();
        fetch(tiles[i], in + i * THREADS, &landed[i]);
    }
    __syncthreads();
    float4 sums = {};
#pragma unroll 1
    for (int tile = 0; tile < TILES; tile++) {
        int stage = tile % STAGES;
        while (!mbarrier_try_wait_parity(&landed[stage], tile / STAGES % 2)) {
        }
        float4 x = tiles[stage][threadIdx.x];
        for (int i = 0; i < WORK; i++)
            sums = {sums.x * x.x + 1, sums.y * x.y + 1, sums.z * x.z + 1, sums.w * x.w + 1};
        __syncthreads(); // the stage is free again
        if (threadIdx.x == 0 && tile + STAGES < TILES)
            fetch(tiles[stage], in + (tile + STAGES) * THREADS, &landed[stage]);
    }
    out[threadIdx.x] = sums.x + sums.y + sums.z + sums.w;
}

int main() {
    float4 *data;
    cudaMalloc(&data, TILES * THREADS * sizeof(float4));
    stages<1><<<1, THREADS>>>(&data->x, data);
    stages<2><<<1, THREADS>>>(&data->x, data);
    stages<3><<<1, THREADS>>>(&data->x, data);
    stages<4><<<1, THREADS>>>(&data->x, data);
    return cudaDeviceSynchronize();
}
