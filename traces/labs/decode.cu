// One layer's step in decoding: every weight is read once, for all the sequences of a batch.
// Try: a batch of 24; weights of one byte.

// Each block has ROWS rows of BF16 weights, and each thread four columns of those.
constexpr int THREADS = 128, BLOCKS = 6, ROWS = 64;

template <int SEQUENCES>
__global__ void batch(float *out, const uint2 *weights, const float *tokens) {
    __shared__ __align__(16) float inputs[ROWS][SEQUENCES];
    for (int i = threadIdx.x; i < ROWS * SEQUENCES; i += THREADS)
        inputs[i / SEQUENCES][i % SEQUENCES] = tokens[i];
    __syncthreads();
    float sums[4 * SEQUENCES] = {}, most = 0;
#pragma unroll 8
    for (int row = 0; row < ROWS; row++) {
        uint2 pairs = weights[(blockIdx.x * ROWS + row) * THREADS + threadIdx.x];
        unsigned four[] = {pairs.x << 16, pairs.x & 0xffff0000, pairs.y << 16,
                           pairs.y & 0xffff0000};
#pragma unroll
        for (int i = 0; i < 4 * SEQUENCES; i++)
            sums[i] += __uint_as_float(four[i % 4]) * inputs[row][i / 4];
    }
#pragma unroll
    for (int i = 0; i < 4 * SEQUENCES; i++)
        most = fmaxf(most, sums[i]);
    out[threadIdx.x] = most;
}

int main() {
    uint2 *weights;
    float *tokens, *out;
    cudaMalloc(&weights, BLOCKS * ROWS * THREADS * sizeof(uint2));
    cudaMalloc(&tokens, 128 * ROWS * sizeof(float));
    cudaMalloc(&out, THREADS * sizeof(float));
    batch<1><<<BLOCKS, THREADS>>>(out, weights, tokens);
    batch<2><<<BLOCKS, THREADS>>>(out, weights, tokens);
    batch<8><<<BLOCKS, THREADS>>>(out, weights, tokens);
    batch<16><<<BLOCKS, THREADS>>>(out, weights, tokens);
    batch<32><<<BLOCKS, THREADS>>>(out, weights, tokens);
    return cudaDeviceSynchronize();
}
