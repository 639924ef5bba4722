// What a kernel's attributes, its special registers and its barriers tell it and the host.
#include "check.cuh"

#include <alloca.h>
#include <cuda_occupancy.h>

#define SPECIAL(name)                                                                              \
    [] {                                                                                           \
        unsigned value;                                                                            \
        asm volatile("mov.u32 %0, %%" name ";" : "=r"(value));                                     \
        return value;                                                                              \
    }()

static __global__ void read_registers(unsigned *out) {
    __shared__ volatile int fixed[100];
    fixed[out[0]] = 1;
    out[0] = SPECIAL("nwarpid");
    out[1] = SPECIAL("nsmid");
    out[2] = SPECIAL("dynamic_smem_size");
    out[3] = SPECIAL("total_smem_size") >= sizeof fixed + 1000;
    out[4] = SPECIAL("warpid") < SPECIAL("nwarpid") && SPECIAL("smid") < SPECIAL("nsmid");
    out[5] = fixed[0];
}

static void check_special_registers(const cudaDeviceProp &device) {
    Buffer<unsigned> out(6);
    read_registers<<<1, 1, 1000>>>(out);
    const int wanted[] = {
        device.maxThreadsPerMultiProcessor / 32, device.multiProcessorCount, 1000, 1, 1, 1};
    expect("special registers", out, [&](int i) { return wanted[i]; });
}

struct Table {
    int entries[40];
};

static __device__ __noinline__ int look_up(const Table *table, int index) {
    return table->entries[index];
}

static __global__ void read_in_place(int *out, const __grid_constant__ Table table) {
    out[threadIdx.x] = look_up(&table, threadIdx.x) + __isGridConstant(&table);
}

static __global__ void use_stack(int *out, int count) {
    volatile int *numbers = (int *)alloca(count * sizeof(int));
    for (int i = 0; i < count; i++)
        numbers[i] = i * threadIdx.x;
    out[threadIdx.x] = numbers[count - 1 - threadIdx.x % 2];
}

// What it finds is undefined, but must not depend on which block was there before.
static __global__ void read_unwritten(int *out, int index) {
    volatile int local[16];
    atomicOr(out, local[index]);
    local[index] = blockIdx.x + 1;
}

// Only two warps meet, at a barrier whose number and count are both in registers.
static __global__ void meet(int *out, int number, int count) {
    __shared__ int left[64];
    if (threadIdx.x >= count)
        return;
    left[threadIdx.x] = threadIdx.x;
    asm volatile("bar.sync %0, %1;" ::"r"(number), "r"(count) : "memory");
    out[threadIdx.x] = left[count - 1 - threadIdx.x];
}

static void check_memory_and_barriers() {
    Buffer<int> out(40), met(64), found(1);
    Table table;
    for (int i = 0; i < 40; i++)
        table.entries[i] = 3 * i;
    read_in_place<<<1, 40>>>(out, table);
    expect("a parameter by its address", out, [](int i) { return 3 * i + 1; });
    use_stack<<<1, 40>>>(out, 50);
    expect("alloca", out, [](int i) { return (49 - i % 2) * i; });
    read_unwritten<<<1500, 256>>>(found, 5);
    expect("unwritten locals", found, [](int) { return 0; });
    meet<<<1, 128>>>(met, 9, 64);
    expect("a barrier in registers", met, [](int i) { return 63 - i; });
}

static void check_occupancy(const cudaDeviceProp &device) {
    cudaFuncAttributes attributes;
    CUDA(cudaFuncGetAttributes(&attributes, meet));
    cudaOccDeviceProp properties(device);
    cudaOccFuncAttributes function(attributes);
    function.numBlockBarriers = 16;
    cudaOccDeviceState state;
    cudaOccResult wanted;
    EXPECT(
        !cudaOccMaxActiveBlocksPerMultiprocessor(&wanted, &properties, &function, &state, 64, 0));
    int blocks = 0;
    CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, meet, 64, 0));
    EXPECT(blocks == wanted.activeBlocksPerMultiprocessor);
}

#ifdef CLUSTERS
static __block_size__((16, 4, 1)) __global__ void count_sized(int *threads) {
    atomicAdd(threads, blockDim.y);
}

static __block_size__((32, 1, 1), (2, 1, 1)) __global__ void count_in_clusters(int *threads) {
    atomicAdd(threads, SPECIAL("cluster_nctarank"));
}

static __global__ void __launch_bounds__(64, 1, 2) bounded() {
}

static cudaError_t launch_bounded(unsigned cluster) {
    cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
    attribute.val.clusterDim = {cluster, 1, 1};
    cudaLaunchConfig_t launch = {4, 64, 0, nullptr, &attribute, 1};
    cudaLaunchKernelEx(&launch, bounded);
    return cudaGetLastError();
}

static void check_attributes() {
    Buffer<int> sized(1), clustered(1);
    count_sized<<<3>>>(sized);
    expect("__block_size__", sized, [](int) { return 3 * 64 * 4; });
    count_in_clusters<<<3>>>(clustered);
    expect("blocks as clusters", clustered, [](int) { return 3 * 64 * 2; });
    count_sized<<<1, 32>>>(sized);
    EXPECT(cudaGetLastError() != cudaSuccess);
    EXPECT(launch_bounded(2) == cudaSuccess);
    EXPECT(launch_bounded(4) != cudaSuccess);
}
#endif

int main() {
    cudaDeviceProp device;
    CUDA(cudaGetDeviceProperties(&device, 0));
    check_special_registers(device);
    check_memory_and_barriers();
    check_occupancy(device);
#ifdef CLUSTERS
    check_attributes();
#endif
    return finish();
}
