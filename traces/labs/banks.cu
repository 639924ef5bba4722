// Bank conflicts. Each lane reads the word at its own number times a stride.
// Try: strides of 3, 4 and 16.
constexpr int THREADS = 256, LOADS = 256, MOST_STRIDE = 64;

template <int WORDS> __global__ void stride(float *out) {
    __shared__ volatile float words[32 * MOST_STRIDE + LOADS];
    int lane = threadIdx.x % 32;
    float sum = 0;
#pragma unroll 16
    for (int i = 0; i < LOADS; i++)
        sum += words[lane * WORDS + i];
    out[threadIdx.x] = sum;
}

int main() {
    float *out;
    cudaMalloc(&out, THREADS * sizeof(float));
    stride<1><<<1, THREADS>>>(out);
    stride<2><<<1, THREADS>>>(out);
    stride<32><<<1, THREADS>>>(out);
    stride<33><<<1, THREADS>>>(out);
    stride<0><<<1, THREADS>>>(out);
    return cudaDeviceSynchronize();
}
