// HIP is CUDA's API under other names, which aliases.def gives it. The files here have the calls
// whose types or numbers differ, and those that CUDA lacks.
#pragma once

#include "sim/api/cuda/driver.h"
#include "sim/api/cuda/transfers.h"

static inline bool is_hip_5(void) {
    return lanesim_api.version < 60000000;
}

// The CUDA calls that those are made of, besides the driver's.

PUBLIC CudaError cudaPointerGetAttributes(PointerAttributes *attributes, void *pointer);
PUBLIC CudaError cudaFuncGetAttributes(FunctionAttributes *attributes, const void *address);
PUBLIC CudaError cudaFuncGetName(const char **name, const void *address);

PUBLIC CudaError cudaLaunchCooperativeKernel(const void *function, Dim3 grid, Dim3 block,
                                             void **arguments, size_t shared_bytes, Handle stream);
PUBLIC CudaError cudaGraphNodeGetType(Handle node, int *type);
PUBLIC CudaError cudaGraphExecUpdate(Handle executable_handle, Handle graph_handle,
                                     UpdateResult *result);
PUBLIC CudaError cudaGraphAddKernelNode(Handle *node, Handle graph, const Handle *after,
                                        size_t count, const KernelCall *call);
PUBLIC CudaError cudaGraphKernelNodeSetParams(Handle node, const KernelCall *parameters);
PUBLIC CudaError cudaGraphExecKernelNodeSetParams(Handle executable, Handle node,
                                                  const KernelCall *parameters);
PUBLIC CudaError cudaGraphAddMemsetNode(Handle *node, Handle graph, const Handle *after,
                                        size_t count, const Fill2D *fill);
PUBLIC CudaError cudaGraphMemsetNodeSetParams(Handle node, const Fill2D *parameters);
PUBLIC CudaError cudaGraphExecMemsetNodeSetParams(Handle executable, Handle node,
                                                  const Fill2D *parameters);
