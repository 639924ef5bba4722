// A program to be scored. With `overrun` it goes just past its array, and with `slow` it runs an
// endless kernel first.
#include <cstring>

extern "C" __global__ void endless(volatile unsigned long long *count) {
    while (++*count)
        ;
}

extern "C" __global__ void fill(float *values) {
    values[threadIdx.x] = 1;
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    float *values;
    cudaMalloc(&values, 32 * sizeof(float));
    if (strcmp(mode, "slow") == 0)
        endless<<<1, 1>>>((unsigned long long *)values);
    fill<<<1, strcmp(mode, "overrun") == 0 ? 33 : 32>>>(values);
    return cudaDeviceSynchronize();
}
