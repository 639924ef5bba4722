// The attributes of kernels, and how many of their blocks fit on an SM.
#include "sim/api/cuda/properties.h"
#include "sim/api/cuda/registry.h"

enum {
    ATTRIBUTE_MAX_DYNAMIC_SHARED = 8,
    ATTRIBUTE_CARVEOUT,
    ATTRIBUTE_CLUSTER_WIDTH = 11,
    ATTRIBUTE_CLUSTER_HEIGHT,
    ATTRIBUTE_CLUSTER_DEPTH,
    ATTRIBUTE_LARGE_CLUSTERS,
    ATTRIBUTE_CLUSTER_POLICY, // a hint
};

static uint64_t largest_block(const Device *device, const Kernel *kernel) {
    unsigned lanes = lanes_of_arch(kernel->arch);
    uint64_t threads = device->config.sm_max_block_threads / lanes * lanes;
    while (threads && !device_occupancy(device, kernel, threads, 0).blocks)
        threads -= lanes;
    uint64_t own = volume(kernel->block) ? volume(kernel->block) : kernel->max_threads;
    return own ? min_u64(threads, own) : threads;
}

static FunctionAttributes describe_function(const Device *device, const KernelState *function) {
    const Kernel *kernel = function->kernel;
    Dim3 cluster = volume(kernel->cluster) ? kernel->cluster : function->cluster;
    return (FunctionAttributes){.shared_bytes = kernel->static_shared_bytes,
                                .constant_bytes = kernel->constant_bytes,
                                .local_bytes = kernel->local_bytes,
                                .max_threads = (int)largest_block(device, kernel),
                                .registers = (int)kernel->registers,
                                .virtual_arch = (int)capability_of(kernel->virtual_arch),
                                .arch = (int)capability_of(kernel->arch),
                                .max_dynamic_shared_bytes = (int)function->max_dynamic_bytes,
                                .preferred_carveout = function->preferred_carveout,
                                .needs_cluster = kernel->needs_cluster,
                                .cluster = cluster,
                                .allows_large_clusters = function->allows_large_clusters};
}

API(cudaFuncGetAttributes, FunctionAttributes *attributes, const void *address) {
    Runtime *runtime = enter();
    const KernelState *function = find_function(runtime, address);
    return leave(function ? ANSWER(attributes, describe_function(&runtime->device, function))
                          : cudaErrorInvalidDeviceFunction);
}

static CudaError set_attribute(const Config *config, KernelState *function, int attribute,
                               int value) {
    if (attribute == ATTRIBUTE_MAX_DYNAMIC_SHARED && value >= 0 &&
        (uint64_t)value + function->kernel->static_shared_bytes <= most_shared_per_block(config))
        function->max_dynamic_bytes = (uint64_t)value;
    else if (attribute == ATTRIBUTE_CARVEOUT && value >= -1 && value <= 100)
        function->preferred_carveout = value;
    else if (attribute == ATTRIBUTE_CLUSTER_WIDTH)
        function->cluster.x = (uint32_t)value;
    else if (attribute == ATTRIBUTE_CLUSTER_HEIGHT)
        function->cluster.y = (uint32_t)value;
    else if (attribute == ATTRIBUTE_CLUSTER_DEPTH)
        function->cluster.z = (uint32_t)value;
    else if (attribute == ATTRIBUTE_LARGE_CLUSTERS)
        function->allows_large_clusters = value;
    else if (attribute != ATTRIBUTE_CLUSTER_POLICY)
        return cudaErrorInvalidValue;
    return cudaSuccess;
}

API(cudaFuncSetAttribute, const void *address, int attribute, int value) {
    Runtime *runtime = enter();
    KernelState *function = find_function(runtime, address);
    return leave(function ? set_attribute(&runtime->device.config, function, attribute, value)
                          : cudaErrorInvalidDeviceFunction);
}

// A hint, which the model does not take: a kernel gets the least shared memory that fits.
API(cudaFuncSetCacheConfig, const void *address) {
    return leave(find_function(enter(), address) ? cudaSuccess : cudaErrorInvalidDeviceFunction);
}

API(cudaFuncSetSharedMemConfig, const void *address) {
    return cudaFuncSetCacheConfig(address);
}

API(cudaFuncGetName, const char **name, const void *address) {
    const KernelState *function = find_function(enter(), address);
    return leave(function ? ANSWER(name, function->kernel->mangled)
                          : cudaErrorInvalidDeviceFunction);
}

static uint64_t resident_blocks(const Device *device, const KernelState *function, int threads,
                                uint64_t shared_bytes) {
    if (shared_bytes > function->max_dynamic_bytes)
        return 0;
    return device_occupancy(device, function->kernel, (uint64_t)threads, shared_bytes).blocks;
}

API(cudaOccupancyMaxActiveBlocksPerMultiprocessor, int *blocks, const void *address, int threads,
    size_t shared_bytes) {
    Runtime *runtime = enter();
    const KernelState *function = find_function(runtime, address);
    if (!function || threads <= 0)
        return leave(function ? cudaErrorInvalidValue : cudaErrorInvalidDeviceFunction);
    return leave(
        ANSWER(blocks, (int)resident_blocks(&runtime->device, function, threads, shared_bytes)));
}

API(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int *blocks, const void *address,
    int threads, size_t shared_bytes) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, address, threads, shared_bytes);
}

API(cudaOccupancyAvailableDynamicSMemPerBlock, size_t *bytes, const void *address, int blocks,
    int threads) {
    Runtime *runtime = enter();
    const KernelState *function = find_function(runtime, address);
    if (!function || threads <= 0 || blocks <= 0)
        return leave(function ? cudaErrorInvalidValue : cudaErrorInvalidDeviceFunction);
    uint64_t most = function->max_dynamic_bytes;
    while (most && resident_blocks(&runtime->device, function, threads, most) < (uint64_t)blocks)
        most--;
    return leave(ANSWER(bytes, most));
}
