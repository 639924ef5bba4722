// How many of a kernel's blocks and clusters fit on the GPU.
#include "sim/driver/contexts.h"
#include "sim/driver/launches.h"

uint64_t largest_block(const Device *device, const Kernel *kernel) {
    unsigned lanes = lanes_of_arch(kernel->arch);
    uint64_t threads = device->config.sm_max_block_threads / lanes * lanes;
    while (threads && !device_occupancy(device, kernel, threads, 0, 0).blocks)
        threads -= lanes;
    uint64_t own = volume(kernel->block) ? volume(kernel->block) : kernel->max_threads;
    return own ? min_u64(threads, own) : threads;
}

uint64_t largest_cluster(const Config *config, const DeviceFunction *function) {
    enum { PORTABLE_CLUSTER = 8 };
    uint64_t own = function->kernel->max_cluster_blocks;
    return min_u64(min_u64(config->cluster_max_blocks, own ? own : MAX_CLUSTER_BLOCKS),
                   function->allows_large_clusters ? MAX_CLUSTER_BLOCKS : PORTABLE_CLUSTER);
}

Dim3 required_cluster(const DeviceFunction *function) {
    return volume(function->kernel->cluster) ? function->kernel->cluster : function->cluster;
}

static int resident_blocks(const Caller *caller, const DeviceFunction *function, int threads,
                           uint64_t shared_bytes) {
    if (shared_bytes > function->max_dynamic_bytes)
        return 0;
    return (int)device_occupancy(&caller->driver->device, function->kernel, (uint64_t)threads,
                                 shared_bytes, carveout_of(caller, function))
        .blocks;
}

Status occupancy_of_blocks(Caller *caller, int *blocks, const void *name, int threads,
                           size_t shared_bytes) {
    const DeviceFunction *function = function_find(caller, name);
    if (!function || threads <= 0)
        return function ? STATUS_BAD_VALUE : STATUS_BAD_FUNCTION;
    return ANSWER(blocks, resident_blocks(caller, function, threads, shared_bytes));
}

Status occupancy_spare_shared(Caller *caller, size_t *bytes, const void *name, int blocks,
                              int threads) {
    const DeviceFunction *function = function_find(caller, name);
    if (!function || threads <= 0 || blocks <= 0)
        return function ? STATUS_BAD_VALUE : STATUS_BAD_FUNCTION;
    uint64_t most = function->max_dynamic_bytes;
    while (most && resident_blocks(caller, function, threads, most) < blocks)
        most--;
    return ANSWER(bytes, most);
}

Status occupancy_best_block(Caller *caller, int *grid, int *block, const void *name,
                            size_t (*shared_for)(int threads), size_t shared_bytes, int limit) {
    const DeviceFunction *function = function_find(caller, name);
    if (!function || !grid || !block || limit < 0)
        return function ? STATUS_BAD_VALUE : STATUS_BAD_FUNCTION;
    int lanes = (int)lanes_of_arch(function->kernel->arch);
    int largest = (int)largest_block(&caller->driver->device, function->kernel);
    int most = 0;
    *grid = *block = 0;
    for (int threads = limit && limit < largest ? limit : largest; threads > 0;
         threads = (threads - 1) / lanes * lanes) {
        int blocks = resident_blocks(caller, function, threads,
                                     shared_for ? shared_for(threads) : shared_bytes);
        if (blocks * threads > most) {
            most = blocks * threads;
            *block = threads;
            *grid = blocks * (int)gpu_of(caller)->sm_count;
        }
    }
    return STATUS_OK;
}

Status occupancy_of_clusters(Caller *caller, int *answer, KernelCall call, Dim3 cluster,
                             bool largest) {
    const Config *config = gpu_of(caller);
    const DeviceFunction *function = function_find(caller, call.function);
    if (!function || !volume(call.block))
        return function ? STATUS_BAD_VALUE : STATUS_BAD_FUNCTION;
    uint64_t blocks =
        device_occupancy(&caller->driver->device, function->kernel, volume(call.block),
                         call.shared_bytes, carveout_of(caller, function))
            .blocks;
    uint64_t most = largest_cluster(config, function);
    while (most && !resident_clusters(config, blocks, most))
        most--;
    if (largest)
        return ANSWER(answer, (int)most);
    uint64_t required = volume(required_cluster(function));
    uint64_t size = volume(cluster) ? volume(cluster) : required;
    if (size > most || (required && size != required) || (!size && function->kernel->needs_cluster))
        return STATUS_BAD_CLUSTER;
    return ANSWER(answer, (int)resident_clusters(config, blocks, max_u64(size, 1)));
}

// A function's own percentage comes first, then its preference, and then its context's.
uint32_t carveout_of(const Caller *caller, const DeviceFunction *function) {
    static const uint32_t by_preference[] = {0, 1 + 100, 1 + 0, 1 + 50};
    const Context *context = object_find(caller->driver, &context_type, context_current(caller));
    if (function->preferred_carveout >= 0)
        return 1 + (uint32_t)function->preferred_carveout;
    if (function->cache_preference || !context)
        return by_preference[function->cache_preference];
    return by_preference[context->cache_preference];
}
