// Launches an empty kernel as often as its argument says.
#include <cstdio>
#include <cstdlib>

__global__ void empty() {
}

int main(int argc, char **argv) {
    for (long left = argc == 2 ? atol(argv[1]) : 0; left > 0; left--)
        empty<<<1, 32>>>();
    if (cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess)
        return 1;
    puts("launched");
}
