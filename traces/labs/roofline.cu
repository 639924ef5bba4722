// The roofline. Every kernel reads the same bytes, and does more or less with each.
// Try: finding the ridge; double in place of float.
constexpr int THREADS = 256, BLOCKS = 96;

template <int COUNT> __global__ void multiply_adds(float4 *data, float factor) {
    float4 item = data[blockIdx.x * THREADS + threadIdx.x];
#pragma unroll 32
    for (int i = 0; i < COUNT; i++)
        item = {item.x * factor + 1, item.y * factor + 1, item.z * factor + 1, item.w * factor + 1};
    if (fmaxf(fmaxf(item.x, item.y), fmaxf(item.z, item.w)) == -1) // never
        *data = item;
}

int main() {
    float4 *data;
    cudaMalloc(&data, BLOCKS * THREADS * sizeof(float4));
    multiply_adds<1><<<BLOCKS, THREADS>>>(data, 0.5f);
    multiply_adds<4><<<BLOCKS, THREADS>>>(data, 0.5f);
    multiply_adds<16><<<BLOCKS, THREADS>>>(data, 0.5f);
    multiply_adds<64><<<BLOCKS, THREADS>>>(data, 0.5f);
    multiply_adds<256><<<BLOCKS, THREADS>>>(data, 0.5f);
    return cudaDeviceSynchronize();
}
