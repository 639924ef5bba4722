// CUDA's types as its ABI has them, so that building needs no CUDA headers; and how an entry point
// is defined.
#pragma once

#include "sim/api/cuda/work.h"

typedef enum {
    cudaSuccess = 0,
#define CUDA_ERROR(name, number, text) cudaError##name = number,
#include "sim/api/cuda/errors.def"
#undef CUDA_ERROR
} CudaError;

// A stream, an event, a graph or the like, as the program knows it.
typedef void *Handle;

typedef enum {
    COPY_HOST_TO_HOST,
    COPY_HOST_TO_DEVICE,
    COPY_DEVICE_TO_HOST,
    COPY_DEVICE_TO_DEVICE,
    COPY_INFERRED,
    COPY_ON_DEVICE_BY_DMA = 1024, // only HIP has it
} CopyKind;

typedef struct {
    void *pointer;
    size_t pitch, width, height;
} PitchedPointer;

typedef struct {
    Handle array;
    size_t x, y, z;
    PitchedPointer memory;
} CopyEnd;

typedef struct {
    CopyEnd from, to;
    Extent extent;
    CopyKind kind;
} Copy3D;

typedef struct {
    const void *function;
    Dim3 grid, block;
    unsigned shared_bytes;
    void **arguments, **extra;
} KernelCall;

typedef struct {
    int bits[MAX_CHANNELS];
    int kind;
} ChannelFormat;

typedef struct {
    enum { RESOURCE_IS_ARRAY, RESOURCE_IS_MIPMAP, RESOURCE_IS_LINEAR, RESOURCE_IS_PITCHED } kind;
    void *memory; // or the array's handle
    ChannelFormat format;
    size_t width, height, pitch; // the width of linear memory is in bytes
} ResourceDescription;

typedef struct {
    int edges[3];
    int filters, normalises_values, is_srgb;
    float border[MAX_CHANNELS];
    int normalises_coordinates;
    int for_mipmaps[6];
    int seamless_cubemap;
} TextureDescription;

typedef struct {
    size_t shared_bytes, constant_bytes, local_bytes;
    int max_threads, registers;
    int virtual_arch, arch;
    int caches_in_l1;
    int max_dynamic_shared_bytes, preferred_carveout;
    int needs_cluster;
    Dim3 cluster;
    int cluster_policy, allows_large_clusters;
    int unset[16];
} FunctionAttributes;

typedef struct {
    enum { POINTER_UNREGISTERED, POINTER_HOST, POINTER_DEVICE, POINTER_MANAGED } type;
    int device;
    void *on_device, *on_host;
} PointerAttributes;

typedef struct {
    enum { UPDATE_DONE = 0, UPDATE_TOPOLOGY_CHANGED = 2 } result;
    Handle node, from_node;
} UpdateResult;

typedef struct {
    Isa isa;     // of its programs' code
    int version; // as cudaRuntimeGetVersion gives it
} ApiVersion;

// The library that the program names defines it, in a file under versions/.
extern const ApiVersion lanesim_api;

#define PUBLIC __attribute__((visibility("default")))

// The head of an exported function's definition.
#define EXPORT(type, name, ...)                                                                    \
    PUBLIC type name(__VA_ARGS__);                                                                 \
    type name(__VA_ARGS__)

#define API(name, ...) EXPORT(CudaError, name, __VA_ARGS__)

// The same for a call with a twin, named with `suffix`, which nvcc --default-stream per-thread
// calls in its place. `arguments` are the parameters' names, in parentheses.
#define TWIN_API(name, suffix, arguments, ...)                                                     \
    PUBLIC CudaError name(__VA_ARGS__);                                                            \
    API(name##suffix, __VA_ARGS__) {                                                               \
        default_to_thread_stream();                                                                \
        return name arguments;                                                                     \
    }                                                                                              \
    CudaError name(__VA_ARGS__)

// Lasts until the end of the call.
void default_to_thread_stream(void);
