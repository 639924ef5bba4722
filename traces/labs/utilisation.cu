// "100% utilised" against useful throughput. Every thread does the same work.
// Try: one sum in place of four; 12 blocks.
constexpr int STEPS = 2048, SMS = 8;

__device__ void work(float *out, float factor) {
    float sums[4] = {1, 2, 3, 4};
#pragma unroll 32
    for (int step = 0; step < STEPS; step++) {
        for (float &sum : sums)
            sum = sum * factor + 1;
    }
    out[threadIdx.x] = sums[0] + sums[1] + sums[2] + sums[3];
}

__global__ void one_thread(float *out, float factor) {
    work(out, factor);
}
__global__ void one_warp(float *out, float factor) {
    work(out, factor);
}
__global__ void one_block(float *out, float factor) {
    work(out, factor);
}
__global__ void every_sm(float *out, float factor) {
    work(out, factor);
}

int main() {
    float *out;
    cudaMalloc(&out, 1024 * sizeof(float));
    one_thread<<<1, 1>>>(out, 0.5f);
    one_warp<<<1, 32>>>(out, 0.5f);
    one_block<<<1, 384>>>(out, 0.5f);
    every_sm<<<SMS, 384>>>(out, 0.5f);
    return cudaDeviceSynchronize();
}
