// Launches an empty kernel as often as its first argument says, or with a second allocates that
// often.
#include <cstdio>
#include <cstdlib>

__global__ void empty() {
}

int main(int argc, char **argv) {
    void *memory;
    for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; left--) {
        if (argc == 2)
            empty<<<1, 32>>>();
        else
            cudaMalloc(&memory, 256);
    }
    if (cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess)
        return 1;
    puts("launched");
}
