// Copies an array of that many KiB twice.
#include "check.cuh"

__global__ void copy(const int *from, int *to) {
    to[blockIdx.x * 256 + threadIdx.x] = from[blockIdx.x * 256 + threadIdx.x];
}

int main(int, char **argv) {
    int blocks = atoi(argv[1]);
    Buffer<int> to(blocks * 256), from(blocks * 256);
    for (int launch = 0; launch < 2; launch++)
        copy<<<blocks, 256>>>(from, to);
    CUDA(hipDeviceSynchronize());
}
