// A short kernel, and then one that would take many minutes.
#include <cstdio>

__global__ void count_to(int end, volatile int *count) {
    while (*count < end)
        *count = *count + 1;
}

int main() {
    int *count = nullptr;
    cudaMalloc(&count, sizeof *count);
    cudaMemset(count, 0, sizeof *count);
    count_to<<<1, 1>>>(10, count);
    cudaDeviceSynchronize();
    fputs("one has finished\n", stderr);
    count_to<<<1, 1>>>(1 << 28, count);
    return cudaDeviceSynchronize();
}
