#include "sim/api/cuda/launches.h"

#include "sim/api/cuda/driver.h"
#include "sim/api/cuda/properties.h"
#include "sim/api/cuda/registry.h"
#include "sim/api/cuda/streams.h"

#include <string.h>

enum { ATTRIBUTE_COOPERATIVE = 2, ATTRIBUTE_CLUSTER = 4, ATTRIBUTE_PROGRAMMATIC = 6 };
enum { ATTRIBUTE_PROGRAMMATIC_EVENT = 7, ATTRIBUTE_COMPLETION_EVENT = 12 };
enum { PORTABLE_CLUSTER = 8 };

typedef struct {
    int id;
    union {
        int flag;
        Dim3 cluster;
        uint64_t whole[8];
    } value;
} LaunchAttribute;

typedef struct {
    Dim3 grid, block;
    size_t shared_bytes;
    Handle stream;
    const LaunchAttribute *attributes;
    unsigned attribute_count;
} LaunchConfig;

static bool shape_is_legal(const Config *config, Dim3 grid, Dim3 block) {
    // A dispatch packet counts the threads along each axis in 32 bits.
    if (lanesim_api.isa == ISA_AMDGPU && ((uint64_t)grid.x * block.x | (uint64_t)grid.y * block.y |
                                          (uint64_t)grid.z * block.z) > UINT32_MAX)
        return false;
    return volume(grid) && grid.x <= MAX_GRID_WIDTH && grid.y <= max_grid_height() &&
           grid.z <= max_grid_height() && volume(block) && block.z <= max_block_depth(config) &&
           volume(block) <= config->sm_max_block_threads;
}

static uint64_t largest_cluster(const Config *config, const KernelState *function) {
    uint64_t own = function->kernel->max_cluster_blocks;
    return min_u64(min_u64(config->cluster_max_blocks, own ? own : MAX_CLUSTER_BLOCKS),
                   function->allows_large_clusters ? MAX_CLUSTER_BLOCKS : PORTABLE_CLUSTER);
}

// Takes the kernel's own cluster if the launch names none.
static CudaError check_cluster(const Config *config, const KernelState *function, Dim3 grid,
                               uint64_t resident, Dim3 *cluster) {
    Dim3 fixed = volume(function->kernel->cluster) ? function->kernel->cluster : function->cluster;
    if (volume(fixed) && volume(*cluster) && memcmp(&fixed, cluster, sizeof fixed) != 0)
        return cudaErrorInvalidClusterSize;
    *cluster = volume(fixed) ? fixed : *cluster;
    if (!volume(*cluster))
        return function->kernel->needs_cluster ? cudaErrorInvalidClusterSize : cudaSuccess;
    bool fits = (clusters_fit_grid(*cluster, grid) &&
                 volume(*cluster) <= largest_cluster(config, function) &&
                 resident_clusters(config, resident, volume(*cluster)));
    return fits ? cudaSuccess : cudaErrorInvalidClusterSize;
}

static CudaError check_launch(const Device *device, const KernelState *function,
                              const KernelCall *call, LaunchOptions *options) {
    const Kernel *kernel = function->kernel;
    uint64_t threads = volume(call->block);
    if (!shape_is_legal(&device->config, call->grid, call->block))
        return cudaErrorInvalidConfiguration;
    if (call->shared_bytes > function->max_dynamic_bytes ||
        (kernel->max_threads && threads > kernel->max_threads) ||
        (volume(kernel->block) && memcmp(&kernel->block, &call->block, sizeof call->block) != 0))
        return cudaErrorInvalidValue;
    uint64_t resident = device_occupancy(device, kernel, threads, call->shared_bytes).blocks;
    if (!resident)
        return cudaErrorLaunchOutOfResources;
    CudaError status =
        check_cluster(&device->config, function, call->grid, resident, &options->cluster);
    if (status != cudaSuccess)
        return status;
    uint64_t size = max_u64(volume(options->cluster), 1);
    if (options->cooperative &&
        volume(call->grid) > resident_clusters(&device->config, resident, size) * size)
        return cudaErrorCooperativeLaunchTooLarge;
    if (volume(call->grid) > MAX_GRID_BLOCKS)
        return not_supported("a grid of 2^32 blocks or more");
    return cudaSuccess;
}

// `extra` is pairs of a key and a value, ended by a null key or by HIP's own.
static bool copy_packed_arguments(void *const *extra, const Kernel *kernel, uint8_t *parameters) {
    enum { KEY_BUFFER = 1, KEY_BUFFER_SIZE = 2, KEY_HIP_END = 3 };
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (; *extra && address_of(*extra) != KEY_HIP_END; extra += 2) {
        if (address_of(extra[0]) == KEY_BUFFER)
            buffer = extra[1];
        else if (address_of(extra[0]) == KEY_BUFFER_SIZE)
            size = extra[1];
    }
    if (buffer && size)
        memcpy(parameters, buffer, min_u64(*size, kernel->parameter_bytes));
    return buffer && size;
}

static bool copy_arguments(const KernelCall *call, const Kernel *kernel, uint8_t *parameters) {
    if (!kernel->parameter_count)
        return true;
    if (!call->arguments)
        return call->extra && copy_packed_arguments(call->extra, kernel, parameters);
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        memcpy(parameters + kernel->parameters[i].offset, call->arguments[i],
               kernel->parameters[i].size);
    return true;
}

static uint32_t blocks_along(uint32_t clusters, uint32_t size) {
    return (uint32_t)min_u64((uint64_t)clusters * size, UINT32_MAX);
}

// A kernel with __block_size__ is launched with a number of clusters, and a block of 1.
static KernelCall with_own_shape(KernelCall call, const Kernel *kernel) {
    if (!kernel->blocks_are_clusters)
        return call;
    call.grid = (Dim3){blocks_along(call.grid.x, kernel->cluster.x),
                       blocks_along(call.grid.y, kernel->cluster.y),
                       blocks_along(call.grid.z, kernel->cluster.z)};
    call.block = volume(call.block) == 1 ? kernel->block : call.block;
    return call;
}

CudaError prepare_launch(Runtime *runtime, const KernelCall *given, LaunchOptions options,
                         Work *work) {
    *work = (Work){0};
    if (!given)
        return cudaErrorInvalidValue;
    const KernelState *function = find_function(runtime, given->function);
    if (!function)
        return cudaErrorInvalidDeviceFunction;
    const KernelCall shaped = with_own_shape(*given, function->kernel);
    const KernelCall *call = &shaped;
    CudaError status = check_launch(&runtime->device, function, call, &options);
    if (status)
        return status;
    const Kernel *kernel = function->kernel;
    *work = (Work){.kind = WORK_KERNEL,
                   .command = {.kind = COMMAND_LAUNCH,
                               .kernel = kernel,
                               .grid = call->grid,
                               .block = call->block,
                               .dynamic_shared_bytes = call->shared_bytes,
                               .cluster = options.cluster,
                               .cooperative = options.cooperative,
                               .programmatic = options.programmatic,
                               .data = NEW_ARRAY(uint8_t, kernel->parameter_bytes + 1),
                               .data_bytes = kernel->parameter_bytes}};
    if (copy_arguments(call, kernel, work->command.data))
        return cudaSuccess;
    work_free(work);
    return cudaErrorInvalidValue;
}

static CudaError launch(Runtime *runtime, const void *function, void **arguments,
                        const LaunchConfig *config, LaunchOptions options) {
    KernelCall call = {.function = function,
                       .grid = config->grid,
                       .block = config->block,
                       .shared_bytes = (unsigned)min_u64(config->shared_bytes, UINT32_MAX),
                       .arguments = arguments};
    Work work;
    CudaError status = prepare_launch(runtime, &call, options, &work);
    return status ? status : submit(runtime, &work, config->stream);
}

TWIN_API(cudaLaunchKernel, _ptsz, (function, grid, block, arguments, shared_bytes, stream),
         const void *function, Dim3 grid, Dim3 block, void **arguments, size_t shared_bytes,
         Handle stream) {
    LaunchConfig config = {grid, block, shared_bytes, stream, NULL, 0};
    return leave(launch(enter(), function, arguments, &config, (LaunchOptions){0}));
}

TWIN_API(cudaLaunchCooperativeKernel, _ptsz,
         (function, grid, block, arguments, shared_bytes, stream), const void *function, Dim3 grid,
         Dim3 block, void **arguments, size_t shared_bytes, Handle stream) {
    LaunchConfig config = {grid, block, shared_bytes, stream, NULL, 0};
    return leave(
        launch(enter(), function, arguments, &config, (LaunchOptions){.cooperative = true}));
}

// The attributes that are not named here are hints.
static CudaError read_attributes(const LaunchConfig *config, LaunchOptions *options) {
    *options = (LaunchOptions){0};
    if (!config)
        return cudaErrorInvalidValue;
    for (unsigned i = 0; i < config->attribute_count; i++) {
        const LaunchAttribute *attribute = &config->attributes[i];
        if (attribute->id == ATTRIBUTE_COOPERATIVE)
            options->cooperative = attribute->value.flag != 0;
        if (attribute->id == ATTRIBUTE_PROGRAMMATIC)
            options->programmatic = attribute->value.flag != 0;
        if (attribute->id == ATTRIBUTE_CLUSTER)
            options->cluster = attribute->value.cluster;
        if (attribute->id == ATTRIBUTE_PROGRAMMATIC_EVENT ||
            attribute->id == ATTRIBUTE_COMPLETION_EVENT)
            return not_supported("an event among a launch's attributes");
    }
    return cudaSuccess;
}

TWIN_API(cudaLaunchKernelExC, _ptsz, (config, function, arguments), const LaunchConfig *config,
         const void *function, void **arguments) {
    Runtime *runtime = enter();
    LaunchOptions options;
    CudaError status = read_attributes(config, &options);
    return leave(status ? status : launch(runtime, function, arguments, config, options));
}

// With `largest`, it answers with the largest cluster that could be launched; otherwise with how
// many of the launch's own are resident at once.
static CudaError count_clusters(int *answer, const void *address, const LaunchConfig *config,
                                bool largest) {
    Runtime *runtime = enter();
    const Config *gpu = &runtime->device.config;
    const KernelState *function = find_function(runtime, address);
    LaunchOptions options;
    CudaError status =
        function ? read_attributes(config, &options) : cudaErrorInvalidDeviceFunction;
    if (status || !volume(config->block))
        return leave(status ? status : cudaErrorInvalidValue);
    uint64_t blocks = device_occupancy(&runtime->device, function->kernel, volume(config->block),
                                       config->shared_bytes)
                          .blocks;
    uint64_t size = largest_cluster(gpu, function);
    while (size && !resident_clusters(gpu, blocks, size))
        size--;
    if (largest)
        return leave(ANSWER(answer, (int)size));
    status = check_cluster(gpu, function, (Dim3){0}, blocks, &options.cluster);
    if (status)
        return leave(status);
    return leave(ANSWER(answer, (int)resident_clusters(gpu, blocks, volume(options.cluster))));
}

API(cudaOccupancyMaxActiveClusters, int *clusters, const void *function,
    const LaunchConfig *config) {
    return count_clusters(clusters, function, config, false);
}

API(cudaOccupancyMaxPotentialClusterSize, int *size, const void *function,
    const LaunchConfig *config) {
    return count_clusters(size, function, config, true);
}

// The driver's form of a launch's configuration.
typedef struct {
    Dim3 grid, block;
    unsigned shared_bytes;
    Handle stream;
    const LaunchAttribute *attributes;
    unsigned attribute_count;
} DriverConfig;

static CudaError launch_from_driver(const DriverConfig *given, const void *function,
                                    void **arguments, void **extra) {
    Runtime *runtime = enter();
    if (!given)
        return leave(cudaErrorInvalidValue);
    LaunchOptions options;
    Work work;
    KernelCall call = {function, given->grid, given->block, given->shared_bytes, arguments, extra};
    CudaError status = read_attributes(
        &(LaunchConfig){.attributes = given->attributes, .attribute_count = given->attribute_count},
        &options);
    status = status ? status : prepare_launch(runtime, &call, options, &work);
    return leave(status ? status : submit(runtime, &work, given->stream));
}

DRIVER_API(cuLaunchKernelEx, launch_from_driver(config, function, arguments, extra),
           const DriverConfig *config, const void *function, void **arguments, void **extra)

// What is between <<< and >>> waits here while the kernel's arguments, which may launch kernels of
// their own, are worked out.
enum { DEEPEST_NESTING = 32 };
static _Thread_local struct {
    LaunchConfig configs[DEEPEST_NESTING];
    unsigned depth;
} pending;

// NOLINTBEGIN(bugprone-reserved-identifier): the names are NVIDIA's

API(__cudaPushCallConfiguration, Dim3 grid, Dim3 block, size_t shared_bytes, Handle stream) {
    if (pending.depth == DEEPEST_NESTING) {
        enter();
        return leave(not_supported("nesting launches so deeply in one another's arguments"));
    }
    pending.configs[pending.depth++] = (LaunchConfig){grid, block, shared_bytes, stream, NULL, 0};
    return cudaSuccess;
}

API(__cudaPopCallConfiguration, Dim3 *grid, Dim3 *block, size_t *shared_bytes, Handle *stream) {
    if (!pending.depth)
        return this_thread()->last_error = cudaErrorMissingConfiguration;
    const LaunchConfig *config = &pending.configs[--pending.depth];
    *grid = config->grid;
    *block = config->block;
    *shared_bytes = config->shared_bytes;
    *stream = config->stream;
    return cudaSuccess;
}

TWIN_API(__cudaLaunchKernel, _ptsz, (function, grid, block, arguments, shared_bytes, stream),
         const void *function, Dim3 grid, Dim3 block, void **arguments, size_t shared_bytes,
         Handle stream) {
    return cudaLaunchKernel(function, grid, block, arguments, shared_bytes, stream);
}

// NOLINTEND(bugprone-reserved-identifier)
