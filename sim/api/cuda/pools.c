// Stream-ordered allocation. A pool keeps nothing in reserve, so it has nothing to tune or trim.
#include "sim/api/cuda/memory.h"
#include "sim/api/cuda/streams.h"

// A captured allocation has one address in every launch of its graph, so it is made once and kept.
TWIN_API(cudaMallocAsync, _ptsz, (pointer, bytes, handle), void **pointer, size_t bytes,
         Handle handle) {
    Runtime *runtime = enter();
    const CudaStream *stream = find_stream(runtime, handle);
    CudaError status = stream ? allocate_memory(runtime, pointer, bytes, MEMORY_DEVICE)
                              : cudaErrorInvalidResourceHandle;
    if (!status && stream->capture)
        ARRAY_PUSH(&runtime->graph_allocations, address_of(*pointer));
    return leave(status);
}

TWIN_API(cudaFreeAsync, _ptsz, (pointer, handle), void *pointer, Handle handle) {
    Runtime *runtime = enter();
    const CudaStream *stream = find_stream(runtime, handle);
    if (!stream)
        return leave(cudaErrorInvalidResourceHandle);
    if (stream->capture && pointer && !is_graph_allocation(runtime, pointer))
        return leave(cudaErrorInvalidValue);
    if (!stream->capture)
        wait_for_stream(runtime, handle);
    return leave(release_memory(runtime, pointer, bit(MEMORY_DEVICE)));
}

API(cudaMemPoolCreate, Handle *pool) {
    Runtime *runtime = enter();
    return leave(ANSWER(pool, handle_add(runtime, HANDLE_POOL, NEW(uint64_t), free)));
}

API(cudaMemPoolDestroy, Handle pool) {
    return leave(handle_destroy(enter(), HANDLE_POOL, pool) ? cudaSuccess : cudaErrorInvalidValue);
}

API(cudaDeviceGetDefaultMemPool, Handle *pool, int device) {
    Runtime *runtime = enter();
    if (!handle_find(runtime, HANDLE_POOL, runtime->default_pool))
        cudaMemPoolCreate(&runtime->default_pool);
    return leave(device ? cudaErrorInvalidDevice : ANSWER(pool, runtime->default_pool));
}

API(cudaDeviceGetMemPool, Handle *pool, int device) {
    return cudaDeviceGetDefaultMemPool(pool, device);
}

API(cudaMemPoolTrimTo, Handle pool) {
    return leave(handle_find(enter(), HANDLE_POOL, pool) ? cudaSuccess : cudaErrorInvalidValue);
}

API(cudaMemPoolSetAttribute, Handle pool) {
    return cudaMemPoolTrimTo(pool);
}

TWIN_API(cudaMallocFromPoolAsync, _ptsz, (pointer, bytes, pool, stream), void **pointer,
         size_t bytes, Handle pool, Handle stream) {
    bool known = handle_find(enter(), HANDLE_POOL, pool);
    return leave(known ? cudaMallocAsync(pointer, bytes, stream) : cudaErrorInvalidValue);
}
