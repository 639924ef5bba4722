// A load, a branch that splits each warp, and a barrier, for lanesim lab step.
// Try: eight warps, so that two share each scheduler.
constexpr int THREADS = 128;

__global__ void neighbours(float *data) {
    __shared__ float values[THREADS];
    float x = data[threadIdx.x];
#pragma unroll 1
    for (int i = 0; i < threadIdx.x % 4; i += 2)
        x = x * x + 1;
    values[threadIdx.x] = x;
    __syncthreads();
    data[threadIdx.x] = values[THREADS - 1 - threadIdx.x];
}

int main() {
    float *data;
    cudaMalloc(&data, THREADS * sizeof(float));
    cudaMemset(data, 0, THREADS * sizeof(float));
    neighbours<<<1, THREADS>>>(data);
    return cudaDeviceSynchronize();
}
