// Latency hiding. Each warp follows one chain of dependent steps.
// Try: more products for each load; two chains in each thread.
constexpr int STEPS = 128, PRODUCTS = 6;

template <int WARPS> __global__ void warps(float *out, float factor) {
    __shared__ float table[32];
    table[threadIdx.x % 32] = 0;
    __syncthreads();
    float x = 0;
#pragma unroll 16
    for (int step = 0; step < STEPS; step++) {
        x = table[__float_as_int(x)];
        for (int i = 0; i < PRODUCTS; i++)
            x *= factor;
    }
    out[threadIdx.x] = x;
}

template <int WARPS> void launch(float *out) {
    warps<WARPS><<<1, 32 * WARPS>>>(out, 0.5f);
}

int main() {
    float *out;
    cudaMalloc(&out, 1024 * sizeof(float));
    launch<1>(out);
    launch<4>(out);
    launch<8>(out);
    launch<16>(out);
    launch<32>(out);
    return cudaDeviceSynchronize();
}
