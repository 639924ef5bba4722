// HIP's calls and types that differ from CUDA's. Most of its structs have CUDA's fields in
// alphabetical order.
#pragma once

#include "sim/api/cuda/graphs.h"
#include "sim/api/cuda/modules.h"

typedef struct {
    Dim3 block;
    void **extra;
    const void *function;
    Dim3 grid;
    void **arguments;
    unsigned shared_bytes;
} HipKernelParameters;

typedef struct {
    uint64_t address;
    unsigned value_bytes;
    size_t height, pitch;
    unsigned value;
    size_t width;
} HipFill;

typedef struct {
    Handle failed_node;
    uint64_t flags;
    InstantiationVerdict verdict;
    Handle upload_stream;
} HipInstantiationParameters;

typedef struct {
    int arch, caches_in_l1;
    size_t constant_bytes, local_bytes;
    int max_dynamic_shared_bytes, max_threads, registers, preferred_carveout, virtual_arch;
    size_t shared_bytes;
} HipFunctionAttributes;

typedef struct {
    int type, device;
    uint64_t on_device, on_host;
    int is_managed;
    unsigned flags;
} HipPointerAttributes;

typedef struct {
    size_t x, y, z, level;
    int type;
    uint64_t on_host, on_device;
    Handle array;
    size_t pitch, height;
} HipCopyEnd;

typedef struct {
    HipCopyEnd from, to;
    Extent extent;
} HipCopy;

// hipMemAllocationProp, as ROCm 5.2 has it.
typedef struct {
    uint8_t compression;
    Location location;
    int handle_types, type;
    uint16_t usage;
    void *for_windows;
} OldPhysicalProperties;

#define HIP_5_TYPES ((MemoryTypes){0, 1, 2, 3})
#define HIP_TYPES ((MemoryTypes){1, 2, 10, 11})

Operation hip_kernel_node(Caller *caller, const HipKernelParameters *of);
Status get_hip_kernel_node(Caller *caller, Handle node, HipKernelParameters *answer);
Operation hip_fill_node(Caller *caller, const HipFill *of);
Status get_hip_fill_node(Caller *caller, Handle node, HipFill *answer);
Operation hip_copy(Caller *caller, const HipCopy *copy);
Status get_hip_copy_node(Caller *caller, Handle node, HipCopy *answer);
Operation any_hip_node(Caller *caller, NodeParameters *given, Handle graph);

// ROCm 5.2 counts the types from 1.
Status get_hip_node_type(Caller *caller, Handle handle, int *type, int first);

Status instantiate_for_hip(Caller *caller, Handle *executable, Handle graph,
                           HipInstantiationParameters *parameters);
Status describe_hip_function(Caller *caller, HipFunctionAttributes *attributes, const void *name);
const char *hip_kernel_name(const void *name);

// Either event may be NULL.
Status launch_between(Caller *caller, KernelCall call, Handle stream, Handle start, Handle end);

// The same for a grid that counts threads.
Status launch_threads(Caller *caller, KernelCall call, Handle stream, Handle start, Handle end);

// A mask with no bit for any CU that exists stands for all of them.
Status create_masked_stream(Caller *caller, Handle *stream, uint32_t words, const uint32_t *mask);

Status get_stream_mask(Caller *caller, Handle handle, uint32_t words, uint32_t *mask);

// ROCm 5 has two types, host and device, and refuses other pointers.
Status describe_hip_pointer(Caller *caller, HipPointerAttributes *attributes, uint64_t address,
                            bool as_in_5);

// Turns CUDA's number for the type of memory, if that is among the answers, into ROCm 5's.
Status renumber_memory_type(unsigned count, const unsigned *attributes, void *const *data);

Status check_old_properties(Caller *caller, const OldPhysicalProperties *of);

// The host uses the pointer without asking first, so the code is loaded now.
char register_hip_managed(Binary *binary, void **pointer, const char *name);
