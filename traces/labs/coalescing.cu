// Coalescing. Every kernel reads the same number of floats.
// Try: a stride of 3; a shift of 8; double in place of float.
constexpr int THREADS = 256, BLOCKS = 32, LOADS = 4, MOST_STRIDE = 64;

__device__ void read(float *data, int stride, int shift) {
    int thread = blockIdx.x * THREADS + threadIdx.x;
    float sum = 0;
    for (int i = 0; i < LOADS; i++)
        sum += data[(i * BLOCKS * THREADS + thread) * stride + shift];
    if (sum == -1) // never, but the compiler must keep the loads
        *data = sum;
}

template <int WORDS> __global__ void stride(float *data) {
    read(data, WORDS, 0);
}
template <int WORDS> __global__ void shift(float *data) {
    read(data, 1, WORDS);
}

int main() {
    float *data;
    cudaMalloc(&data, LOADS * BLOCKS * THREADS * MOST_STRIDE * sizeof(float));
    stride<1><<<BLOCKS, THREADS>>>(data);
    stride<2><<<BLOCKS, THREADS>>>(data);
    stride<8><<<BLOCKS, THREADS>>>(data);
    shift<1><<<BLOCKS, THREADS>>>(data);
    return cudaDeviceSynchronize();
}
