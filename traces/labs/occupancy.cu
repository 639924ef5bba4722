// Occupancy, and why more is not always faster.
// Try: other tiles; float in place of float4 in the stream.
constexpr int THREADS = 256, PRODUCTS = 14400, ITEMS = 32768;

// The inner loop of a matrix product. A larger tile takes more registers, and fewer loads for each
// multiply-add. Every launch does the same number of those.
template <int SIDE> __global__ void tile(float *out, int steps) {
    __shared__ volatile float values[1024];
    float sums[SIDE][SIDE] = {}, a[SIDE], b[SIDE], total = 0;
#pragma unroll 1
    for (int k = 0; k < steps; k++) {
        for (int i = 0; i < SIDE; i++) {
            a[i] = values[k + threadIdx.x + i];
            b[i] = values[k + threadIdx.x + SIDE + i];
        }
        for (int i = 0; i < SIDE * SIDE; i++)
            sums[i / SIDE][i % SIDE] += a[i / SIDE] * b[i % SIDE];
    }
    for (int i = 0; i < SIDE * SIDE; i++)
        total += sums[i / SIDE][i % SIDE];
    out[threadIdx.x] = total;
}

// It only reads. Shared memory that it never uses lets just BLOCKS blocks into the SM.
template <int BLOCKS> __global__ void stream(float *out, const float4 *in) {
    float4 item = in[blockIdx.x * THREADS + threadIdx.x];
    if (item.x + item.y + item.z + item.w == -1)
        *out = 1;
}

template <int SIDE> void launch_tile(float *out, int blocks) {
    tile<SIDE><<<blocks, THREADS>>>(out, PRODUCTS / (SIDE * SIDE * blocks));
}

template <int BLOCKS> void launch_stream(float *data) {
    int bytes = 216 * 1024 / BLOCKS;
    cudaFuncSetAttribute(stream<BLOCKS>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    stream<BLOCKS><<<ITEMS / THREADS, THREADS, bytes>>>(data, (float4 *)data);
}

int main() {
    float *data;
    cudaMalloc(&data, ITEMS * sizeof(float4));
    launch_tile<2>(data, 8);
    launch_tile<6>(data, 4);
    launch_tile<10>(data, 2);
    launch_stream<1>(data);
    launch_stream<2>(data);
    launch_stream<4>(data);
    launch_stream<8>(data);
    return cudaDeviceSynchronize();
}
