// Launching kernels, and what the GPU allows of a launch.
#pragma once

#include "sim/driver/libraries.h"

enum { MAX_GRID_WIDTH = INT32_MAX };

static inline uint64_t max_grid_height(const Config *config) {
    return is_amd(config) ? MAX_GRID_WIDTH : 65535;
}

static inline uint64_t max_block_depth(const Config *config) {
    return is_amd(config) ? config->sm_max_block_threads : 64;
}

// The most that a kernel can ask for.
static inline uint64_t most_shared_per_block(const Config *config) {
    return config->shared_size - min_u64(config->shared_size, config->shared_reserved);
}

// What it may have without asking.
static inline uint64_t default_shared_per_block(const Config *config) {
    return min_u64(is_amd(config) ? UINT64_MAX : KIB(48), most_shared_per_block(config));
}

// A launch as the program asks for it. The arguments are given one by one, or else packed.
typedef struct {
    const void *function;
    Dim3 grid, block;
    size_t shared_bytes;
    void **arguments;
    const void *packed;
    size_t packed_bytes;
} KernelCall;

// Events that a launch records before it ends: when its blocks trigger, and when all have begun.
typedef struct {
    Handle triggered, begun;
} LaunchEvents;

// launch_checks.c. A launch that is rejected leaves the reason in the caller.

// Checks all but what launch attributes can change, and copies the arguments.
Operation kernel_operation(Caller *caller, KernelCall call);
// Settles the launch's cluster, and checks it and a cooperative grid against `sms`, or with NULL
// against the whole GPU.
Status check_residency(Caller *caller, Operation *operation, const SmSet *sms);
Status stream_launch(Caller *caller, Handle handle, Operation operation, LaunchEvents events);

// profiling.c

// Launches from now on are between cudaProfilerStart and cudaProfilerStop, or are not.
Status set_profiling(Caller *caller, bool is_on);
// Empties the L2 in the stream's order. Until the benchmark ends, every launch is timed, so that
// the program's choice among kernels does not depend on which of them the user wants reported.
Status begin_benchmark(Caller *caller, Handle stream);
Status end_benchmark(Caller *caller);

// occupancy.c

uint64_t largest_block(const Device *device, const Kernel *kernel);
uint64_t largest_cluster(const Config *config, const DeviceFunction *function);
// The cluster that the kernel's code or its attributes demand, or all 0.
Dim3 required_cluster(const DeviceFunction *function);

Status occupancy_of_blocks(Caller *caller, int *blocks, const void *name, int threads,
                           size_t shared_bytes);
Status occupancy_spare_shared(Caller *caller, size_t *bytes, const void *name, int blocks,
                              int threads);
// The largest block with which an SM holds the most threads, and the grid that then fills the GPU.
// `shared_for`, if it is given, says how much shared memory a block of each size needs.
Status occupancy_best_block(Caller *caller, int *grid, int *block, const void *name,
                            size_t (*shared_for)(int threads), size_t shared_bytes, int limit);
// With `largest`, it answers with the largest cluster that could be launched; otherwise with how
// many of the launch's own are resident at once.
Status occupancy_of_clusters(Caller *caller, int *answer, KernelCall call, Dim3 cluster,
                             bool largest);

// As in CacheHints.
uint32_t carveout_of(const Caller *caller, const DeviceFunction *function);
