// Enough work that the checker must collect its accesses many times, with a race at the very end.
//
//     large.cu launches|bytes
#include "../programs/check.cuh"

__global__ void first_write(int *kept) {
    kept[threadIdx.x] = threadIdx.x;
}

__global__ void churn(char *bytes) {
    bytes[blockIdx.x * blockDim.x + threadIdx.x]++;
}

__global__ void last_read(const int *kept, int *out) {
    out[threadIdx.x] = kept[threadIdx.x];
}

int main(int argc, char **argv) {
    bool is_long = argc > 1 && argv[1][0] == 'l';
    int size = is_long ? 4096 : 1 << 20, *kept, *out;
    char *bytes;
    cudaStream_t other;
    CUDA(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    CUDA(cudaMalloc(&bytes, size));
    CUDA(cudaMalloc(&kept, 128));
    CUDA(cudaMalloc(&out, 128));
    CUDA(cudaMemset(bytes, 0, size));
    first_write<<<1, 32, 0, other>>>(kept);
    for (int i = 0; i < (is_long ? 500 : 1); i++)
        churn<<<size / 256, 256>>>(bytes);
    last_read<<<1, 32>>>(kept, out);
    CUDA(cudaDeviceSynchronize());
}
