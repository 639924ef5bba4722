// A 64-lane wave against a 32-lane warp. The lab compiles this for both.
// Try: groups of 16; a block of 160 threads.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define cudaMalloc hipMalloc
#define cudaDeviceSynchronize hipDeviceSynchronize
#endif

constexpr int STEPS = 256;

// Neighbouring groups of threads take different arms.
template <int THREADS> __global__ void groups_of(float *out, float x) {
    x += threadIdx.x * x;
    if (threadIdx.x / THREADS % 2) {
#pragma unroll 64
        for (int i = 0; i < STEPS; i++)
            x = fmaf(x, x, 0.25f);
    } else {
#pragma unroll 64
        for (int i = 0; i < STEPS; i++)
            x = fmaf(x, 0.5f, 1);
    }
    out[threadIdx.x] = x;
}

template <int THREADS> __global__ void block_of(float *out, float x) {
    x += threadIdx.x * x;
#pragma unroll 64
    for (int i = 0; i < STEPS; i++)
        x = fmaf(x, x, 0.25f);
    out[threadIdx.x] = x;
}

int main() {
    float *out;
    (void)cudaMalloc(&out, 1024 * sizeof(float));
    groups_of<64><<<1, 256>>>(out, 0);
    groups_of<32><<<1, 256>>>(out, 0);
    groups_of<1><<<1, 256>>>(out, 0);
    block_of<96><<<1, 96>>>(out, 0);
    return cudaDeviceSynchronize();
}
