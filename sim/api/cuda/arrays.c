#include "sim/api/cuda/arrays.h"

#include "sim/api/cuda/memory.h"
#include "sim/api/cuda/transfers.h"

enum { ARRAY_LAYERED = 1, ARRAY_CUBEMAP = 4, ORDINARY_FLAGS = 0xf, NO_CHANNEL_KIND = 3 };
enum { ROW_ALIGNMENT = 32 };

EXPORT(ChannelFormat, cudaCreateChannelDesc, int x, int y, int z, int w, int kind) {
    return (ChannelFormat){{x, y, z, w}, kind};
}

CudaError describe_channels(const ChannelFormat *format, Image *image) {
    if (format->kind > NO_CHANNEL_KIND)
        return not_supported("a compressed, planar or normalised kind of channel");
    int bits = format->bits[0];
    unsigned channels = 0;
    bool even = true;
    for (unsigned i = 0; i < MAX_CHANNELS; i++) {
        even &= !format->bits[i] || (format->bits[i] == bits && channels == i);
        channels += format->bits[i] != 0;
    }
    bool sized = bits == 16 || bits == 32 || (bits == 8 && format->kind != CHANNEL_FLOAT);
    if (!even || !sized || channels == 3 || (unsigned)format->kind >= NO_CHANNEL_KIND)
        return cudaErrorInvalidChannelDescriptor;
    image->channels = (uint8_t)channels;
    image->channel_bytes = (uint8_t)(bits / 8);
    image->kind = (ChannelKind)format->kind;
    return cudaSuccess;
}

static bool shape_is_legal(Extent extent, unsigned flags) {
    if (!extent.width || max_u64(max_u64(extent.width, extent.height), extent.depth) > 1 << 17)
        return false;
    if (flags & ARRAY_CUBEMAP)
        return extent.width == extent.height && extent.depth && extent.depth % CUBE_FACES == 0 &&
               (extent.depth == CUBE_FACES || (flags & ARRAY_LAYERED));
    return flags & ARRAY_LAYERED ? extent.depth != 0 : extent.height || !extent.depth;
}

static CudaError make_array(Runtime *runtime, Handle *handle, const ChannelFormat *format,
                            Extent extent, unsigned flags) {
    if (!handle || !format || !shape_is_legal(extent, flags))
        return cudaErrorInvalidValue;
    if (flags > ORDINARY_FLAGS)
        return not_supported("a sparse or deferred array");
    Image image = {.size = {(uint32_t)extent.width, (uint32_t)max_u64(extent.height, 1),
                            (uint32_t)max_u64(extent.depth, 1)}};
    if (flags & ARRAY_LAYERED)
        image.layers = image.size[2] / (flags & ARRAY_CUBEMAP ? CUBE_FACES : 1);
    CudaError status = describe_channels(format, &image);
    image.pitch = round_up(extent.width * texel_bytes(&image), ROW_ALIGNMENT);
    void *memory = NULL;
    if (!status)
        status = allocate_memory(runtime, &memory, image.pitch * image.size[1] * image.size[2],
                                 MEMORY_DEVICE);
    if (status)
        return status;
    image.address = address_of(memory);
    CudaArray *array = NEW(CudaArray);
    *array = (CudaArray){*format, extent, flags, image};
    *handle = handle_add(runtime, HANDLE_ARRAY, array, free);
    return cudaSuccess;
}

API(cudaMalloc3DArray, Handle *array, const ChannelFormat *format, Extent extent, unsigned flags) {
    return leave(make_array(enter(), array, format, extent, flags));
}

API(cudaMallocArray, Handle *array, const ChannelFormat *format, size_t width, size_t height,
    unsigned flags) {
    return cudaMalloc3DArray(array, format, (Extent){width, height, 0}, flags);
}

API(cudaFreeArray, Handle handle) {
    Runtime *runtime = enter();
    const CudaArray *array = handle_find(runtime, HANDLE_ARRAY, handle);
    if (!array)
        return leave(handle ? cudaErrorInvalidResourceHandle : cudaSuccess);
    wait_for_device(runtime);
    release_memory(runtime, host_pointer(array->image.address), bit(MEMORY_DEVICE));
    handle_destroy(runtime, HANDLE_ARRAY, handle);
    return leave(cudaSuccess);
}

API(cudaArrayGetInfo, ChannelFormat *format, Extent *extent, unsigned *flags, Handle handle) {
    const CudaArray *array = handle_find(enter(), HANDLE_ARRAY, handle);
    if (array && format)
        *format = array->format;
    if (array && extent)
        *extent = array->extent;
    if (array && flags)
        *flags = array->flags;
    return leave(array ? cudaSuccess : cudaErrorInvalidResourceHandle);
}

API(cudaGetChannelDesc, ChannelFormat *format, Handle array) {
    return cudaArrayGetInfo(format, NULL, NULL, array);
}

// One end of a copy: an array and a place in it, with x in bytes; or else memory.
static CopyEnd in_array(Handle array, size_t x, size_t y) {
    return (CopyEnd){.array = array, .x = x, .y = y};
}

static CopyEnd in_memory(const void *pointer, size_t pitch) {
    return (CopyEnd){.memory = {host_pointer(address_of(pointer)), pitch, pitch, 1}};
}

// These calls count bytes, where a Copy3D counts an array's texels.
static CudaError copy_rows(Copy3D copy, Handle stream, bool waits) {
    Runtime *runtime = enter();
    CopyEnd *ends[] = {&copy.from, &copy.to};
    size_t unit = 0;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const CudaArray *array = handle_find(runtime, HANDLE_ARRAY, ends[i]->array);
        if (!array)
            continue;
        unit = texel_bytes(&array->image);
        if (ends[i]->x % unit || copy.extent.width % unit)
            return leave(cudaErrorInvalidValue);
        ends[i]->x /= unit;
    }
    if (!unit)
        return leave(cudaErrorInvalidResourceHandle);
    copy.extent.width /= unit;
    return leave(waits ? copy_now(runtime, &copy) : copy_later(runtime, &copy, stream));
}

TWIN_API(cudaMemcpy2DToArray, _ptds, (to, x, y, from, pitch, width, height, kind), Handle to,
         size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height,
         CopyKind kind) {
    Copy3D copy = {in_memory(from, pitch), in_array(to, x, y), {width, height, 1}, kind};
    return copy_rows(copy, NULL, true);
}

TWIN_API(cudaMemcpy2DToArrayAsync, _ptsz, (to, x, y, from, pitch, width, height, kind, stream),
         Handle to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height,
         CopyKind kind, Handle stream) {
    Copy3D copy = {in_memory(from, pitch), in_array(to, x, y), {width, height, 1}, kind};
    return copy_rows(copy, stream, false);
}

TWIN_API(cudaMemcpy2DFromArray, _ptds, (to, pitch, from, x, y, width, height, kind), void *to,
         size_t pitch, Handle from, size_t x, size_t y, size_t width, size_t height,
         CopyKind kind) {
    Copy3D copy = {in_array(from, x, y), in_memory(to, pitch), {width, height, 1}, kind};
    return copy_rows(copy, NULL, true);
}

TWIN_API(cudaMemcpy2DFromArrayAsync, _ptsz, (to, pitch, from, x, y, width, height, kind, stream),
         void *to, size_t pitch, Handle from, size_t x, size_t y, size_t width, size_t height,
         CopyKind kind, Handle stream) {
    Copy3D copy = {in_array(from, x, y), in_memory(to, pitch), {width, height, 1}, kind};
    return copy_rows(copy, stream, false);
}

TWIN_API(cudaMemcpy2DArrayToArray, _ptds, (to, to_x, to_y, from, x, y, width, height, kind),
         Handle to, size_t to_x, size_t to_y, Handle from, size_t x, size_t y, size_t width,
         size_t height, CopyKind kind) {
    Copy3D copy = {in_array(from, x, y), in_array(to, to_x, to_y), {width, height, 1}, kind};
    return copy_rows(copy, NULL, true);
}

// The older calls take bytes that run on from row to row.
static CudaError copy_run(CopyEnd place, const void *memory, size_t bytes, CopyKind kind,
                          bool to_array, Handle stream, bool waits) {
    const CudaArray *array = handle_find(enter(), HANDLE_ARRAY, place.array);
    if (!array)
        return leave(cudaErrorInvalidResourceHandle);
    size_t row = (size_t)array->image.size[0] * texel_bytes(&array->image);
    CudaError status = place.x < row && place.y < array->image.size[1] &&
                               bytes <= (array->image.size[1] - place.y) * row - place.x
                           ? cudaSuccess
                           : cudaErrorInvalidValue;
    for (size_t done = 0; !status && done < bytes; place.x = 0) {
        size_t width = min_u64(bytes - done, row - place.x);
        size_t height = width == row ? (bytes - done) / row : 1;
        CopyEnd other = in_memory((const char *)memory + done, width);
        status = copy_rows(
            (Copy3D){to_array ? other : place, to_array ? place : other, {width, height, 1}, kind},
            stream, waits);
        done += width * height;
        place.y += height;
    }
    return leave(status);
}

TWIN_API(cudaMemcpyToArray, _ptds, (to, x, y, from, bytes, kind), Handle to, size_t x, size_t y,
         const void *from, size_t bytes, CopyKind kind) {
    return copy_run(in_array(to, x, y), from, bytes, kind, true, NULL, true);
}

TWIN_API(cudaMemcpyToArrayAsync, _ptsz, (to, x, y, from, bytes, kind, stream), Handle to, size_t x,
         size_t y, const void *from, size_t bytes, CopyKind kind, Handle stream) {
    return copy_run(in_array(to, x, y), from, bytes, kind, true, stream, false);
}

TWIN_API(cudaMemcpyFromArray, _ptds, (to, from, x, y, bytes, kind), void *to, Handle from, size_t x,
         size_t y, size_t bytes, CopyKind kind) {
    return copy_run(in_array(from, x, y), to, bytes, kind, false, NULL, true);
}

TWIN_API(cudaMemcpyFromArrayAsync, _ptsz, (to, from, x, y, bytes, kind, stream), void *to,
         Handle from, size_t x, size_t y, size_t bytes, CopyKind kind, Handle stream) {
    return copy_run(in_array(from, x, y), to, bytes, kind, false, stream, false);
}
