// Divergence and predication.
// Try: threadIdx.x < 16; arms of unequal length.
constexpr int THREADS = 512, STEPS = 512;

__device__ float one_arm(float x) {
#pragma unroll 32
    for (int i = 0; i < STEPS; i++)
        x = x * x + 0.25f;
    return x;
}

__device__ float other_arm(float x) {
#pragma unroll 32
    for (int i = 0; i < STEPS; i++)
        x = x * 0.5f + 1;
    return x;
}

__global__ void by_warp(float *out, float x) {
    out[threadIdx.x] = threadIdx.x / 32 % 2 ? one_arm(x) : other_arm(x);
}

__global__ void by_lane(float *out, float x) {
    out[threadIdx.x] = threadIdx.x % 2 ? one_arm(x) : other_arm(x);
}

// The arm is one instruction, so the compiler guards it and makes no branch.
__global__ void predicated(float *out, float x) {
    float limit = threadIdx.x % 2 ? 100 : -100;
#pragma unroll 32
    for (int i = 0; i < STEPS / 2; i++) {
        if (x < limit)
            x = x * x + 0.25f;
    }
    out[threadIdx.x] = x;
}

int main() {
    float *out;
    cudaMalloc(&out, THREADS * sizeof(float));
    by_warp<<<1, THREADS>>>(out, 0);
    by_lane<<<1, THREADS>>>(out, 0);
    predicated<<<1, THREADS>>>(out, 0);
    return cudaDeviceSynchronize();
}
