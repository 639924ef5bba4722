#include "sim/api/cuda/transfers.h"

#include "sim/api/cuda/arrays.h"
#include "sim/api/cuda/streams.h"

static bool is_empty(Extent extent) {
    return !extent.width || !extent.height || !extent.depth;
}

// From the first byte of the rows to just past the last. False if that overflows.
static bool span_of(Rows rows, Extent extent, uint64_t *span) {
    uint64_t down = 0;
    uint64_t across = 0;
    return !__builtin_mul_overflow(rows.pitch, extent.height - 1, &down) &&
           !__builtin_mul_overflow(rows.slice_pitch, extent.depth - 1, &across) &&
           !__builtin_add_overflow(down, across, span) &&
           !__builtin_add_overflow(*span, extent.width, span);
}

static CudaError check_rows(const Runtime *runtime, Rows rows, Extent extent, bool on_device) {
    if (extent.width > rows.pitch)
        return cudaErrorInvalidPitchValue;
    uint64_t span = 0;
    if (!rows.address || !span_of(rows, extent, &span) ||
        (extent.depth > 1 && rows.slice_pitch < rows.pitch * extent.height))
        return cudaErrorInvalidValue;
    const Allocation *allocation = device_find(runtime->device.memory, rows.address);
    bool fits =
        allocation ? span <= allocation->address + allocation->bytes - rows.address : !on_device;
    return fits ? cudaSuccess : cudaErrorInvalidValue;
}

static Rows rows_of(const CopyEnd *end) {
    uint64_t pitch = end->memory.pitch;
    uint64_t slice_pitch = pitch * end->memory.height;
    uint64_t offset = end->x + end->y * pitch + end->z * slice_pitch;
    return (Rows){address_of(end->memory.pointer) + offset, pitch, slice_pitch};
}

Copy3D linear_copy(void *to, const void *from, size_t bytes, CopyKind kind) {
    return (Copy3D){.from.memory = {host_pointer(address_of(from)), bytes, bytes, 1},
                    .to.memory = {to, bytes, bytes, 1},
                    .extent = {bytes, 1, 1},
                    .kind = kind};
}

static bool fits(size_t start, size_t count, uint32_t size) {
    return start <= size && count <= size - start;
}

// Turns an end that is an array into its memory, and gives the size of a texel.
static CudaError resolve_array(const Runtime *runtime, CopyEnd *end, Extent extent, size_t *unit) {
    const CudaArray *array = handle_find(runtime, HANDLE_ARRAY, end->array);
    if (!array)
        return end->array ? cudaErrorInvalidResourceHandle : cudaSuccess;
    const Image *image = &array->image;
    if (end->memory.pointer || (*unit && *unit != texel_bytes(image)) ||
        !fits(end->x, extent.width, image->size[0]) ||
        !fits(end->y, extent.height, image->size[1]) || !fits(end->z, extent.depth, image->size[2]))
        return cudaErrorInvalidValue;
    *unit = texel_bytes(image);
    end->x *= *unit;
    end->memory = (PitchedPointer){host_pointer(image->address), image->pitch, 0, image->size[1]};
    return cudaSuccess;
}

// HIP goes by the pointers, whatever direction the call names.
static CopyKind hip_kind_of(const Runtime *runtime, const Copy3D *copy) {
    const DeviceMemory *memory = runtime->device.memory;
    bool is_named = copy->kind <= COPY_INFERRED || copy->kind == COPY_ON_DEVICE_BY_DMA;
    bool is_known = device_find(memory, address_of(copy->to.memory.pointer)) ||
                    device_find(memory, address_of(copy->from.memory.pointer));
    return is_named && is_known ? COPY_INFERRED : copy->kind;
}

static CudaError prepare_memory_copy(const Runtime *runtime, const Copy3D *copy, Work *work) {
    if (copy->kind > COPY_INFERRED)
        return cudaErrorInvalidMemcpyDirection;
    if (is_empty(copy->extent))
        return cudaSuccess;
    *work = (Work){.kind = WORK_COPY,
                   .command = device_copy_command(&runtime->device, rows_of(&copy->to),
                                                  rows_of(&copy->from), copy->extent)};
    bool within = copy->kind == COPY_DEVICE_TO_DEVICE;
    CudaError status = check_rows(runtime, work->command.to, work->command.extent,
                                  within || copy->kind == COPY_HOST_TO_DEVICE);
    return status ? status
                  : check_rows(runtime, work->command.from, work->command.extent,
                               within || copy->kind == COPY_DEVICE_TO_HOST);
}

CudaError prepare_copy(const Runtime *runtime, const Copy3D *copy, Work *work) {
    *work = (Work){0};
    if (!copy)
        return cudaErrorInvalidValue;
    Copy3D plain = *copy;
    size_t unit = 0;
    CudaError status = resolve_array(runtime, &plain.from, copy->extent, &unit);
    status = status ? status : resolve_array(runtime, &plain.to, copy->extent, &unit);
    plain.extent.width *= unit ? unit : 1;
    if (lanesim_api.isa == ISA_AMDGPU)
        plain.kind = hip_kind_of(runtime, &plain);
    return status ? status : prepare_memory_copy(runtime, &plain, work);
}

CudaError prepare_fill(const Runtime *runtime, PitchedPointer to, Extent extent, unsigned value,
                       unsigned value_bytes, Work *work) {
    *work = (Work){0};
    if (is_empty(extent))
        return cudaSuccess;
    *work =
        (Work){.kind = WORK_FILL,
               .command = device_fill_command(&runtime->device, rows_of(&(CopyEnd){.memory = to}),
                                              extent, value, value_bytes)};
    return check_rows(runtime, work->command.to, extent, true) ? cudaErrorInvalidValue
                                                               : cudaSuccess;
}

CudaError prepare_fill_2d(const Runtime *runtime, const Fill2D *fill, Work *work) {
    *work = (Work){0};
    if (!fill || (fill->value_bytes != 1 && fill->value_bytes != 2 && fill->value_bytes != 4))
        return cudaErrorInvalidValue;
    size_t width = fill->width * fill->value_bytes;
    PitchedPointer to = {fill->to, fill->height == 1 ? width : fill->pitch, width, fill->height};
    return prepare_fill(runtime, to, (Extent){width, fill->height, 1}, fill->value,
                        fill->value_bytes, work);
}

CudaError copy_later(Runtime *runtime, const Copy3D *copy, Handle stream) {
    Work work;
    CudaError status = prepare_copy(runtime, copy, &work);
    return status ? status : submit(runtime, &work, stream);
}

CudaError copy_now(Runtime *runtime, const Copy3D *copy) {
    CudaError status = copy_later(runtime, copy, NULL);
    return status ? status : wait_for_stream(runtime, NULL);
}
