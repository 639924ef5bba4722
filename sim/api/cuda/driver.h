// The part of the driver API that programs call directly. It lives in the runtime's library, so
// that the two share one GPU; libcuda.so.1 only depends on that.
#pragma once

#include "sim/api/cuda/runtime.h"

// The driver's number for a runtime error. Most are the same.
CudaError driver_error(CudaError status);

// Defines a driver call by an expression that makes runtime calls, and hides their errors from
// cudaGetLastError.
#define DRIVER_API(name, expression, ...)                                                          \
    API(name, __VA_ARGS__) {                                                                       \
        CudaError last_error = this_thread()->last_error;                                          \
        CudaError status = expression;                                                             \
        this_thread()->last_error = last_error;                                                    \
        return driver_error(status);                                                               \
    }

// The runtime calls that those are made of. Device addresses are passed as pointers are.
PUBLIC const char *cudaGetErrorString(CudaError error);
PUBLIC CudaError cudaGetDeviceCount(int *count);
PUBLIC CudaError cudaSetDevice(int device);
PUBLIC CudaError cudaGetDevice(int *device);
PUBLIC CudaError cudaDriverGetVersion(int *version);
PUBLIC CudaError cudaDeviceGetAttribute(int *answer, int attribute, int device);
PUBLIC CudaError cudaDeviceSynchronize(void);
PUBLIC CudaError cudaMalloc(void **pointer, size_t bytes);
PUBLIC CudaError cudaMallocManaged(void **pointer, size_t bytes);
PUBLIC CudaError cudaMallocHost(void **pointer, size_t bytes);
PUBLIC CudaError cudaFree(void *pointer);
PUBLIC CudaError cudaFreeHost(void *pointer);
PUBLIC CudaError cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes);
PUBLIC CudaError cudaMemcpy(void *to, const void *from, size_t bytes, CopyKind kind);
PUBLIC CudaError cudaMemcpyAsync(void *to, const void *from, size_t bytes, CopyKind kind,
                                 Handle stream);
PUBLIC CudaError cudaStreamCreateWithFlags(Handle *stream, unsigned flags);
PUBLIC CudaError cudaStreamDestroy(Handle stream);
PUBLIC CudaError cudaStreamSynchronize(Handle stream);
PUBLIC CudaError cudaStreamWaitEvent(Handle stream_handle, Handle event_handle, unsigned flags);
PUBLIC CudaError cudaEventCreateWithFlags(Handle *handle, unsigned flags);
PUBLIC CudaError cudaEventDestroy(Handle handle);
PUBLIC CudaError cudaEventRecord(Handle event, Handle stream);
PUBLIC CudaError cudaEventSynchronize(Handle handle);
PUBLIC CudaError cudaEventElapsedTime(float *milliseconds, Handle start_handle, Handle end_handle);
PUBLIC CudaError cudaFuncSetAttribute(const void *address, int attribute, int value);
PUBLIC CudaError cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *address,
                                                               int threads, size_t shared_bytes);
