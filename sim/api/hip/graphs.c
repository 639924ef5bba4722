// HIP's own calls about graphs. Its structs have CUDA's fields in alphabetical order.
#include "sim/api/cuda/graphs.h"
#include "sim/api/hip/hip.h"

typedef struct {
    Dim3 block;
    void **extra;
    const void *function;
    Dim3 grid;
    void **arguments;
    unsigned shared_bytes;
} HipKernel;

typedef struct {
    void *to;
    unsigned value_bytes;
    size_t height, pitch;
    unsigned value;
    size_t width;
} HipMemset;

static KernelCall call_of(const HipKernel *of) {
    return (KernelCall){of->function,     of->grid,      of->block,
                        of->shared_bytes, of->arguments, of->extra};
}

static Fill2D fill_of(const HipMemset *of) {
    return (Fill2D){of->to, of->pitch, of->value, of->value_bytes, of->width, of->height};
}

#define NODE_CALLS(name, Parameters, convert)                                                      \
    API(hipGraphAdd##name##Node, Handle *node, Handle graph, const Handle *after, size_t count,    \
        const Hip##name *given) {                                                                  \
        return cudaGraphAdd##name##Node(node, graph, after, count,                                 \
                                        given ? (Parameters[]){convert(given)} : NULL);            \
    }                                                                                              \
    API(hipGraph##name##NodeSetParams, Handle node, const Hip##name *given) {                      \
        return cudaGraph##name##NodeSetParams(node,                                                \
                                              given ? (Parameters[]){convert(given)} : NULL);      \
    }                                                                                              \
    API(hipGraphExec##name##NodeSetParams, Handle executable, Handle node,                         \
        const Hip##name *given) {                                                                  \
        return cudaGraphExec##name##NodeSetParams(executable, node,                                \
                                                  given ? (Parameters[]){convert(given)} : NULL);  \
    }

NODE_CALLS(Kernel, KernelCall, call_of)
NODE_CALLS(Memset, Fill2D, fill_of)

API(hipGraphAddDependencies, Handle graph, const Handle *from, const Handle *to, size_t count) {
    return cudaGraphAddDependencies_v2(graph, from, to, NULL, count);
}

// ROCm 5.2 counts the types from 1.
API(hipGraphNodeGetType, Handle node, int *type) {
    CudaError status = cudaGraphNodeGetType(node, type);
    if (!status && is_hip_5())
        ++*type;
    return status;
}

API(hipGraphExecUpdate, Handle executable, Handle graph, Handle *failed_node, int *outcome) {
    UpdateResult result = {0};
    CudaError status = cudaGraphExecUpdate(executable, graph, outcome ? &result : NULL);
    if (failed_node)
        *failed_node = result.node;
    if (outcome)
        *outcome = (int)result.result;
    return status;
}
