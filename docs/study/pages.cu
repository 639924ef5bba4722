// Each block reads its own 320 KiB several times. Who wrote them first is the argument: `own` for
// the block itself, or `one` for a single block.
#include <cstring>

constexpr int BLOCKS = 132, THREADS = 1024, EACH = (320 << 10) / sizeof(float4), PASSES = 4;

__global__ void touch(float4 *data, int each) {
    for (int i = threadIdx.x * 1024; i < each; i += THREADS * 1024)
        data[blockIdx.x * each + i] = {};
}

__global__ void passes(const float4 *data, float *out) {
    float sum = 0;
    for (int i = threadIdx.x; i < PASSES * EACH; i += THREADS) {
        float4 value = __ldcg(&data[blockIdx.x * EACH + i % EACH]);
        sum += value.x + value.y + value.z + value.w;
    }
    out[blockIdx.x * THREADS + threadIdx.x] = sum;
}

int main(int argc, char **argv) {
    float4 *data;
    float *out;
    cudaMalloc(&data, BLOCKS * EACH * sizeof(float4));
    cudaMalloc(&out, BLOCKS * THREADS * sizeof(float));
    int writers = argc > 1 && !strcmp(argv[1], "one") ? 1 : BLOCKS;
    touch<<<writers, THREADS>>>(data, BLOCKS * EACH / writers);
    passes<<<BLOCKS, THREADS>>>(data, out);
    return cudaDeviceSynchronize();
}
