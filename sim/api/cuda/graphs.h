// The parameters of graphs' nodes, as CUDA lays them out.
#pragma once

#include "sim/api/cuda/copies.h"
#include "sim/api/cuda/launches.h"
#include "sim/driver/graphs.h"

typedef struct {
    const void *function;
    Dim3 grid, block;
    unsigned shared_bytes;
    void **arguments, **extra;
} KernelParameters;

// Since CUDA 12 the driver API may name a library's kernel in place of a function.
typedef struct {
    KernelParameters launch;
    const void *kernel;
    Handle context;
} DriverKernelParameters;

typedef struct {
    PoolProperties pool;
    const AccessRequest *accesses;
    size_t access_count, bytes;
    uint64_t address;
} AllocationParameters;

typedef struct {
    Handle context;
    unsigned count;
    MemoryOperation *steps;
    unsigned flags;
} BatchParameters;

typedef struct {
    NodeKind kind;
    int reserved[3];
    union {
        DriverKernelParameters kernel;
        struct {
            int reserved[4];
            union {
                RuntimeCopy runtime;
                DriverCopy driver;
            } as;
        } copy;
        Fill fill;
        HostCall host;
        struct {
            Handle graph;
            int moves;
        } child;
        Handle event;
        AllocationParameters allocation;
        uint64_t freed;
        BatchParameters batch;
        struct {
            uint64_t handle;
            ConditionKind kind;
            unsigned size;
            Handle *bodies;
        } conditional;
    } of;
} NodeParameters;

typedef struct {
    uint64_t flags;
    Handle upload_stream;
    InstantiationResult result;
} InstantiationParameters;

// The nodes that a new one follows, by plain edges.
static inline NodeList after_all(const Handle *nodes, size_t count) {
    return (NodeList){nodes, NULL, count};
}

Operation kernel_node(Caller *caller, const KernelParameters *given);
Operation driver_kernel_node(Caller *caller, const DriverKernelParameters *given);

// The arguments point into the node, and last until it is changed.
Status get_kernel_node(Caller *caller, Handle handle, KernelParameters *answer);

Status get_driver_kernel_node(Caller *caller, Handle handle, DriverKernelParameters *answer);
Status get_fill_node(Caller *caller, Handle handle, Fill *answer);

// NULL unless the node is of that kind.
Operation *operation_of(const Caller *caller, Handle handle, NodeKind kind);

Operation allocation_node(Caller *caller, AllocationParameters *given);
Status get_allocation_node(Caller *caller, Handle handle, AllocationParameters *answer);
Status get_free_node(Caller *caller, Handle handle, uint64_t *address);
Operation batch_node(Caller *caller, const BatchParameters *given);
Status get_batch_node(Caller *caller, Handle handle, BatchParameters *answer);

// `graph` is the one that the node is being added to, or NULL if a node is being changed.
Operation any_node(Caller *caller, NodeParameters *given, Handle graph);

Status copy_node_attributes(Caller *caller, Handle to_handle, Handle from_handle);

// The older form, which has a log that stays empty.
Status instantiate_with_log(Caller *caller, Handle *executable, Handle graph, Handle *failed_node,
                            char *log, size_t log_bytes);

// The older form, which gives the result in two parts.
Status update_in_parts(Caller *caller, Handle executable, Handle graph, Handle *failed_node,
                       int *verdict);
