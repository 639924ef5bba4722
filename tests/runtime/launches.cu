// launches COUNT STATUS launches two kernels in turn, COUNT times each, and prints their result. It
// then exits with STATUS, or aborts if that is negative.
#include <cstdio>
#include <cstdlib>

__global__ void increment(int *value) {
    *value += 1;
}

__global__ void twice(int *value) {
    *value *= 2;
}

int main(int, char **argv) {
    int *value;
    cudaMallocManaged(&value, sizeof *value);
    *value = 0;
    for (int i = 0; i < atoi(argv[1]); i++) {
        increment<<<1, 1>>>(value);
        twice<<<1, 1>>>(value);
    }
    cudaDeviceSynchronize();
    printf("%d\n", *value);
    if (atoi(argv[2]) < 0)
        abort();
    return atoi(argv[2]);
}
