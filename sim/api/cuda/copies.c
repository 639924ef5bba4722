// The many calls that copy and fill.
#include "sim/api/cuda/registry.h"
#include "sim/api/cuda/streams.h"
#include "sim/api/cuda/transfers.h"

TWIN_API(cudaMemcpy, _ptds, (to, from, bytes, kind), void *to, const void *from, size_t bytes,
         CopyKind kind) {
    Copy3D copy = linear_copy(to, from, bytes, kind);
    return leave(copy_now(enter(), &copy));
}

TWIN_API(cudaMemcpyAsync, _ptsz, (to, from, bytes, kind, stream), void *to, const void *from,
         size_t bytes, CopyKind kind, Handle stream) {
    Copy3D copy = linear_copy(to, from, bytes, kind);
    return leave(copy_later(enter(), &copy, stream));
}

static Copy3D copy_of_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                           size_t width, size_t height, CopyKind kind) {
    Copy3D copy = linear_copy(to, from, width, kind);
    copy.to.memory.pitch = to_pitch;
    copy.from.memory.pitch = from_pitch;
    copy.extent.height = height;
    return copy;
}

TWIN_API(cudaMemcpy2D, _ptds, (to, to_pitch, from, from_pitch, width, height, kind), void *to,
         size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
         CopyKind kind) {
    Copy3D copy = copy_of_rows(to, to_pitch, from, from_pitch, width, height, kind);
    return leave(copy_now(enter(), &copy));
}

TWIN_API(cudaMemcpy2DAsync, _ptsz, (to, to_pitch, from, from_pitch, width, height, kind, stream),
         void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
         size_t height, CopyKind kind, Handle stream) {
    Copy3D copy = copy_of_rows(to, to_pitch, from, from_pitch, width, height, kind);
    return leave(copy_later(enter(), &copy, stream));
}

TWIN_API(cudaMemcpy3D, _ptds, (copy), const Copy3D *copy) {
    return leave(copy_now(enter(), copy));
}

TWIN_API(cudaMemcpy3DAsync, _ptsz, (copy, stream), const Copy3D *copy, Handle stream) {
    return leave(copy_later(enter(), copy, stream));
}

API(cudaMemcpyPeer, void *to, int to_device, const void *from, int from_device, size_t bytes) {
    Copy3D copy = linear_copy(to, from, bytes, COPY_DEVICE_TO_DEVICE);
    Runtime *runtime = enter();
    return leave(to_device || from_device ? cudaErrorInvalidDevice : copy_now(runtime, &copy));
}

API(cudaMemcpyPeerAsync, void *to, int to_device, const void *from, int from_device, size_t bytes,
    Handle stream) {
    Copy3D copy = linear_copy(to, from, bytes, COPY_DEVICE_TO_DEVICE);
    Runtime *runtime = enter();
    return leave(to_device || from_device ? cudaErrorInvalidDevice
                                          : copy_later(runtime, &copy, stream));
}

// Points `end`, one of the copy's two, into a variable.
static CudaError aim_at_symbol(Runtime *runtime, Copy3D *copy, CopyEnd *end, size_t offset) {
    uint64_t address = 0;
    uint64_t size = 0;
    if (!find_variable(runtime, end->memory.pointer, &address, &size))
        return cudaErrorInvalidSymbol;
    CopyKind backwards = end == &copy->to ? COPY_DEVICE_TO_HOST : COPY_HOST_TO_DEVICE;
    if (copy->kind == COPY_HOST_TO_HOST || copy->kind == backwards)
        return cudaErrorInvalidMemcpyDirection;
    end->memory.pointer = host_pointer(address + offset);
    return offset > size || copy->extent.width > size - offset ? cudaErrorInvalidValue
                                                               : cudaSuccess;
}

TWIN_API(cudaMemcpyToSymbol, _ptds, (symbol, from, bytes, offset, kind), void *symbol,
         const void *from, size_t bytes, size_t offset, CopyKind kind) {
    Runtime *runtime = enter();
    Copy3D copy = linear_copy(symbol, from, bytes, kind);
    CudaError status = aim_at_symbol(runtime, &copy, &copy.to, offset);
    return leave(status ? status : copy_now(runtime, &copy));
}

TWIN_API(cudaMemcpyToSymbolAsync, _ptsz, (symbol, from, bytes, offset, kind, stream), void *symbol,
         const void *from, size_t bytes, size_t offset, CopyKind kind, Handle stream) {
    Runtime *runtime = enter();
    Copy3D copy = linear_copy(symbol, from, bytes, kind);
    CudaError status = aim_at_symbol(runtime, &copy, &copy.to, offset);
    return leave(status ? status : copy_later(runtime, &copy, stream));
}

TWIN_API(cudaMemcpyFromSymbol, _ptds, (to, symbol, bytes, offset, kind), void *to,
         const void *symbol, size_t bytes, size_t offset, CopyKind kind) {
    Runtime *runtime = enter();
    Copy3D copy = linear_copy(to, symbol, bytes, kind);
    CudaError status = aim_at_symbol(runtime, &copy, &copy.from, offset);
    return leave(status ? status : copy_now(runtime, &copy));
}

TWIN_API(cudaMemcpyFromSymbolAsync, _ptsz, (to, symbol, bytes, offset, kind, stream), void *to,
         const void *symbol, size_t bytes, size_t offset, CopyKind kind, Handle stream) {
    Runtime *runtime = enter();
    Copy3D copy = linear_copy(to, symbol, bytes, kind);
    CudaError status = aim_at_symbol(runtime, &copy, &copy.from, offset);
    return leave(status ? status : copy_later(runtime, &copy, stream));
}

API(cudaGetSymbolAddress, void **pointer, const void *symbol) {
    uint64_t address = 0;
    uint64_t size = 0;
    return leave(find_variable(enter(), symbol, &address, &size)
                     ? ANSWER(pointer, host_pointer(address))
                     : cudaErrorInvalidSymbol);
}

API(cudaGetSymbolSize, size_t *bytes, const void *symbol) {
    uint64_t address = 0;
    uint64_t size = 0;
    return leave(find_variable(enter(), symbol, &address, &size) ? ANSWER(bytes, size)
                                                                 : cudaErrorInvalidSymbol);
}

// The host does not wait for a fill, even in the calls that are not named Async.
TWIN_API(cudaMemset3DAsync, _ptsz, (to, value, extent, stream), PitchedPointer to, int value,
         Extent extent, Handle stream) {
    Runtime *runtime = enter();
    Work work;
    CudaError status = prepare_fill(runtime, to, extent, (unsigned)value, 1, &work);
    return leave(status ? status : submit(runtime, &work, stream));
}

TWIN_API(cudaMemset3D, _ptds, (to, value, extent), PitchedPointer to, int value, Extent extent) {
    return cudaMemset3DAsync(to, value, extent, NULL);
}

TWIN_API(cudaMemset2DAsync, _ptsz, (to, pitch, value, width, height, stream), void *to,
         size_t pitch, int value, size_t width, size_t height, Handle stream) {
    return cudaMemset3DAsync((PitchedPointer){to, pitch, width, height}, value,
                             (Extent){width, height, 1}, stream);
}

TWIN_API(cudaMemset2D, _ptds, (to, pitch, value, width, height), void *to, size_t pitch, int value,
         size_t width, size_t height) {
    return cudaMemset2DAsync(to, pitch, value, width, height, NULL);
}

TWIN_API(cudaMemsetAsync, _ptsz, (to, value, bytes, stream), void *to, int value, size_t bytes,
         Handle stream) {
    return cudaMemset2DAsync(to, bytes, value, bytes, 1, stream);
}

TWIN_API(cudaMemset, _ptds, (to, value, bytes), void *to, int value, size_t bytes) {
    return cudaMemsetAsync(to, value, bytes, NULL);
}
