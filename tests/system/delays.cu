// Kernels that are kept apart by something other than a stream's order. With an argument, a kernel
// faults, and the program goes on to make a stream.
#include "../programs/check.cuh"

#include <cuda.h>

__global__ void linger(int *flag) {
    for (long long start = clock64(); clock64() - start < 40000;) {
    }
    *flag = 1;
}

int main(int count, char **) {
    Buffer<int> flags(2);
    cudaStream_t first, second;
    CUDA(cudaStreamCreate(&first));
    if (count > 1) {
        linger<<<1, 1>>>(nullptr);
        EXPECT(cudaDeviceSynchronize() != cudaSuccess);
        linger<<<1, 1, 0, cudaStreamPerThread>>>(flags);
        CUDA(cudaDeviceReset());
        puts("went on");
        exit(0);
    }
    CUDA(cudaStreamCreate(&second));
    void *wait;
    CUDA(cudaGetDriverEntryPointByVersion("cuStreamWaitValue32", &wait, 12000, 0, nullptr));
    EXPECT(!((decltype(&cuStreamWaitValue32))wait)(first, (CUdeviceptr)(int *)flags, 1, 0));
    linger<<<1, 1, 0, first>>>(flags + 1);
    linger<<<1, 1, 0, second>>>(flags);
    for (int i = 0; i < 25; i++)
        cudaStreamQuery(first);
    linger<<<1, 1, 0, second>>>(flags);
    CUDA(cudaDeviceSynchronize());
    return finish();
}
