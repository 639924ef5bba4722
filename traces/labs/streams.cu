// Launches, streams and graphs. The lab hands this program's work to the GPU in four ways.
// Try: fewer and larger chunks; one kernel that does all three steps.
constexpr int CHUNKS = 4, BYTES = 256 << 10, STEPS = 3, THREADS = 256;

__global__ void step(float4 *chunk) {
    chunk[blockIdx.x * THREADS + threadIdx.x].x += 1;
}

int main() {
    char *host, *device;
    cudaMallocHost(&host, CHUNKS * BYTES);
    cudaMalloc(&device, CHUNKS * BYTES);
    for (int start = 0; start < CHUNKS * BYTES; start += BYTES) {
        cudaStream_t stream;
        cudaStreamCreate(&stream);
        cudaMemcpyAsync(device + start, host + start, BYTES, cudaMemcpyHostToDevice, stream);
        for (int i = 0; i < STEPS; i++)
            step<<<BYTES / sizeof(float4) / THREADS, THREADS, 0, stream>>>(
                (float4 *)(device + start));
        cudaMemcpyAsync(host + start, device + start, BYTES, cudaMemcpyDeviceToHost, stream);
    }
    return cudaDeviceSynchronize();
}
