// Kernels that keep one pace for a while at first, and then another.
#include <cstring>

// Until the queues before DRAM have filled, nothing holds these stores back.
__global__ void fill(double *out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = 0;
}

// The first trip waits for its code.
__global__ void long_loop(float *out, int trips) {
    float x = threadIdx.x;
#pragma unroll 1
    for (int trip = 0; trip < trips; trip++) {
#pragma unroll
        for (int i = 0; i < 4096; i++)
            x = x * x + 1;
    }
    out[threadIdx.x] = x;
}

// The first blocks have the largest values, so only the first wave tries to swap.
__global__ void running_maximum(unsigned *most, float *out) {
    unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
    float x = out[at];
    for (int i = 0; i < 100; i++)
        x = x * x + 1;
    out[at] = x;
    unsigned mine = gridDim.x * blockDim.x - at;
    for (unsigned seen = *most, old = ~0u; seen < mine && seen != old;)
        seen = atomicCAS(most, old = seen, mine);
}

int main(int argc, char **argv) {
    enum { BLOCKS = 65536, THREADS = 256 };
    double *out;
    cudaMalloc(&out, BLOCKS * THREADS * sizeof *out);
    if (argc > 1 && strcmp(argv[1], "fill") == 0)
        fill<<<BLOCKS, THREADS>>>(out);
    else if (argc > 1 && strcmp(argv[1], "maximum") == 0)
        cudaMemset(out, 0, 4),
            running_maximum<<<1200, THREADS>>>((unsigned *)out, (float *)out + 32);
    else
        long_loop<<<1, 128>>>((float *)out, 20);
    return cudaDeviceSynchronize();
}
