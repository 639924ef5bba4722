// A little of everything, so that each configuration key has something to change. The argument
// chooses a part.
#include "check.cuh"

#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

__constant__ float table[4096];

#define CHAIN(step)                                                                                \
    _Pragma("unroll") for (int i = 0; i < 32; i++) step;                                           \
    __syncthreads()

__global__ void arithmetic(float *out, int seed, cudaTextureObject_t texture) {
    __shared__ float words[1024];
    float x = threadIdx.x, y = seed, z = seed + x;
    double wide = x;
    int n = threadIdx.x, same = seed;
    __half2 pair = __float2half2_rn(x);
    CHAIN((x = fmaf(x, y, z), z = fmaf(z, y, x)));
    CHAIN(n = n * n + seed);
    CHAIN(n = (n >> 1) ^ (n + seed));
    CHAIN(wide = fma(wide, wide, 1.0));
    CHAIN(x = float(double(x) + wide));
    CHAIN(pair = __hfma2(pair, pair, pair));
    CHAIN((x = __sinf(x), y = __cosf(y), z = exp2f(z)));
    CHAIN(x += __shfl_xor_sync(~0u, x, 1));
    CHAIN(n += __match_any_sync(~0u, n & 3));
    CHAIN(x += table[(same = same * 5 + blockIdx.x) & 4095]);
    CHAIN(words[(threadIdx.x * 2 + i) % 1024] = x);
    CHAIN(x += words[(int(x) + i) & 1023]);
    x += tex1Dfetch<float>(texture, n & 255);
#pragma unroll 1
    for (int i = 0; i < int(threadIdx.x % 5); i++)
        x = n >> i & 1 ? sqrtf(x) : tanf(x);
    out[threadIdx.x] = x + y + z + n + __low2float(pair);
    __threadfence_block();
    out[threadIdx.x + 1] = x;
    __threadfence();
    out[threadIdx.x + 2] = y;
    __threadfence_system();
}

__global__ void memory(float *data, unsigned count) {
    __shared__ float staged[256];
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, at = thread;
    float sum = 0;
    __pipeline_memcpy_async(&staged[threadIdx.x], &data[thread], sizeof(float));
    __pipeline_commit();
#pragma unroll 4
    for (unsigned i = 0; i < 8; i++) {
        at = at * 1664525 + 1013904223;
        sum += data[(at >> 8) % (i & 1 ? count : 4096)] + data[(thread + i * 8192) % count] +
               data[threadIdx.x * 32 % 1024];
    }
    for (unsigned i = 0; i < 8; i++)
        data[(thread * 8 + i) % count] = sum;
    __pipeline_wait_prior(0);
    atomicAdd(&data[threadIdx.x % 4], staged[threadIdx.x]);
}

__global__ void __cluster_dims__(4, 1, 1) neighbours(float *out) {
    __shared__ float4 words[256];
    auto cluster = cooperative_groups::this_cluster();
    words[threadIdx.x] = {};
    cluster.sync();
    float4 *other = cluster.map_shared_rank(words, (cluster.block_rank() + 1) % 4);
    out[threadIdx.x] = other[threadIdx.x].x + other[255 - threadIdx.x].w;
    cluster.sync();
}

__global__ void touch(float *data) {
    data[threadIdx.x]++;
}

// Its blocks last long enough for every limit on how many fit to show.
__global__ void __launch_bounds__(96) linger(float *data) {
    extern __shared__ float spare[];
    spare[threadIdx.x] = 0;
    for (int i = 0; i < 4; i++)
        spare[threadIdx.x] += data[int(spare[threadIdx.x]) + i * 64 + blockIdx.x * 256];
}

__global__ void meet(float *data) {
    data[threadIdx.x]++;
    asm volatile("bar.sync 15;" ::: "memory");
    data[threadIdx.x + 256]++;
}

static void use_host(float *data, size_t bytes) {
    cudaEvent_t start, stop;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    float *pinned, *pageable = (float *)calloc(bytes, 1), milliseconds = 0;
    CUDA(cudaMallocHost(&pinned, bytes));
    CUDA(cudaEventCreate(&start));
    CUDA(cudaEventCreate(&stop));
    CUDA(cudaStreamCreate(&stream));
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    touch<<<1, 32, 0, stream>>>(data);
    touch<<<1, 32, 0, stream>>>(pinned);
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphInstantiate(&ready, graph, 0));
    CUDA(cudaEventRecord(start));
    CUDA(cudaMemcpy(data, pinned, bytes, cudaMemcpyHostToDevice));
    CUDA(cudaMemcpy(data, pageable, bytes, cudaMemcpyHostToDevice));
    CUDA(cudaMemcpy(data, pageable, bytes / 16, cudaMemcpyHostToDevice));
    CUDA(cudaGraphLaunch(ready, stream));
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaEventRecord(stop));
    CUDA(cudaEventSynchronize(stop));
    CUDA(cudaEventElapsedTime(&milliseconds, start, stop));
    int bus_bits;
    CUDA(cudaDeviceGetAttribute(&bus_bits, cudaDevAttrGlobalMemoryBusWidth, 0));
    printf("%.6f ms, %d bits\n", milliseconds, bus_bits);
}

static cudaTextureObject_t texture_of(float *data) {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    cudaTextureDesc reading = {};
    cudaTextureObject_t texture;
    resource.res.linear = {data, cudaCreateChannelDesc<float>(), 1024};
    CUDA(cudaCreateTextureObject(&texture, &resource, &reading, nullptr));
    return texture;
}

int main(int, char **words) {
    enum { COUNT = 1 << 19 };
    Buffer<float> data(COUNT);
    if (!strcmp(words[1], "arithmetic"))
        arithmetic<<<2, 512>>>(data, 3, texture_of(data));
    else if (!strcmp(words[1], "memory"))
        memory<<<16, 256>>>(data, COUNT);
    else if (!strcmp(words[1], "clusters"))
        neighbours<<<16, 256>>>(data);
    else if (!strcmp(words[1], "barriers"))
        meet<<<128, 32>>>(data);
    else if (!strcmp(words[1], "blocks"))
        linger<<<128, 96, 9000>>>(data), linger<<<128, 96, 400>>>(data), touch<<<512, 32>>>(data);
    else if (!strcmp(words[1], "touch"))
        CUDA(cudaMemset(data, *(volatile char *)(float *)data, 1));
    else
        use_host(data, COUNT * sizeof(float));
    CUDA(cudaGetLastError());
    CUDA(cudaDeviceSynchronize());
}
