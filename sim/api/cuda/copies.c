#include "sim/api/cuda/copies.h"

#include "sim/driver/libraries.h"
#include "sim/driver/streams.h"
#include "sim/driver/textures.h"

// Of a batch: when its source may be read.
enum { READ_IN_STREAM = 1, READ_DURING_CALL, READ_ANY_TIME };

CopyEnd in_array(Handle array, size_t x, size_t y) {
    return (CopyEnd){.array = array, .x = x, .y = y};
}

CopyEnd in_memory(uint64_t address, size_t pitch) {
    return (CopyEnd){.address = address, .pitch = pitch, .height = 1};
}

Operation copy_bytes(Caller *caller, uint64_t to, uint64_t from, size_t bytes,
                     Direction direction) {
    return copy_operation(caller, linear_copy(to, from, bytes, direction));
}

Operation copy_rows(Caller *caller, CopyEnd to, CopyEnd from, size_t width, size_t height,
                    Direction direction) {
    return copy_operation(caller, (Copy){from, to, {width, height, 1}, direction, false});
}

static CopyEnd end_from_runtime(RuntimeEnd end) {
    return (CopyEnd){
        end.array, end.memory.address, end.memory.pitch, end.memory.height, end.x, end.y, end.z};
}

Operation runtime_copy(Caller *caller, const RuntimeCopy *copy) {
    return MADE_FROM(copy, copy_operation(caller, (Copy){end_from_runtime(copy->from),
                                                         end_from_runtime(copy->to), copy->extent,
                                                         copy->direction, true}));
}

Operation peer_copy(Caller *caller, const PeerCopy *copy) {
    if (!copy || copy->from_device || copy->to_device)
        return failed_operation(copy ? STATUS_BAD_DEVICE : STATUS_BAD_VALUE);
    return runtime_copy(caller, &(RuntimeCopy){copy->from, copy->to, copy->extent, COPY_INFERRED});
}

static RuntimeEnd end_for_runtime(CopyEnd end) {
    return (RuntimeEnd){
        end.array, end.x, end.y, end.z, {end.address, end.pitch, end.pitch, end.height}};
}

RuntimeCopy copy_for_runtime(const Caller *caller, Copy copy) {
    copy = copy_in_units(caller, copy, true);
    return (RuntimeCopy){end_for_runtime(copy.from), end_for_runtime(copy.to), copy.extent,
                         copy.direction};
}

// A single row needs no pitch. An end of no known type has no address, and so is refused.
static CopyEnd end_from_driver(DriverEnd end, Extent extent, MemoryTypes types) {
    if (end.type == types.array)
        return (CopyEnd){.array = end.array, .x = end.x, .y = end.y, .z = end.z};
    uint64_t address = end.type == types.host                                  ? end.on_host
                       : end.type == types.device || end.type == types.unified ? end.on_device
                                                                               : 0;
    size_t pitch = end.pitch || extent.height > 1 ? end.pitch : end.x + extent.width;
    return (CopyEnd){NULL,  address, pitch, end.height ? end.height : end.y + extent.height,
                     end.x, end.y,   end.z};
}

Operation driver_copy(Caller *caller, const DriverCopy *copy, MemoryTypes types) {
    if (!copy || copy->from.level || copy->to.level)
        return failed_operation(STATUS_BAD_VALUE);
    return copy_operation(caller, (Copy){end_from_driver(copy->from, copy->extent, types),
                                         end_from_driver(copy->to, copy->extent, types),
                                         copy->extent, COPY_INFERRED, false});
}

static DriverEnd deepen(DriverEnd2D end) {
    return (DriverEnd){end.x,         end.y,     0,    0,         end.type, end.on_host,
                       end.on_device, end.array, NULL, end.pitch, 0};
}

Operation driver_copy_2d(Caller *caller, const DriverCopy2D *copy, MemoryTypes types) {
    return MADE_FROM(copy, driver_copy(caller,
                                       &(DriverCopy){deepen(copy->from),
                                                     deepen(copy->to),
                                                     {copy->width, copy->height, 1}},
                                       types));
}

static DriverEnd end_for_driver(const Caller *caller, CopyEnd end, MemoryTypes types) {
    bool on_device = residence_of(&caller->driver->device, end.address) == ON_DEVICE;
    return (DriverEnd){.x = end.x,
                       .y = end.y,
                       .z = end.z,
                       .type = end.array   ? types.array
                               : on_device ? types.device
                                           : types.host,
                       .on_host = on_device ? 0 : end.address,
                       .on_device = on_device ? end.address : 0,
                       .array = end.array,
                       .pitch = end.pitch,
                       .height = end.height};
}

DriverCopy copy_for_driver(const Caller *caller, Copy copy, MemoryTypes types) {
    return (DriverCopy){end_for_driver(caller, copy.from, types),
                        end_for_driver(caller, copy.to, types), copy.extent};
}

Operation symbol_copy(Caller *caller, bool to_symbol, const void *symbol, uint64_t other,
                      size_t bytes, size_t offset, Direction direction) {
    uint64_t address = 0;
    size_t size = 0;
    Status status = registered_variable(caller, symbol, &address, &size);
    if (status)
        return failed_operation(status);
    if (direction == COPY_HOST_TO_HOST ||
        direction == (to_symbol ? COPY_DEVICE_TO_HOST : COPY_HOST_TO_DEVICE))
        return failed_operation(STATUS_BAD_DIRECTION);
    if (offset > size || bytes > size - offset)
        return failed_operation(STATUS_BAD_VALUE);
    address += offset;
    return copy_bytes(caller, to_symbol ? address : other, to_symbol ? other : address, bytes,
                      direction);
}

// The bytes in a row of the end's array; or for memory, more than any copy has.
static Status row_bytes_of(const Caller *caller, CopyEnd end, size_t bytes, size_t *row) {
    const Array *array = array_find(caller, end.array);
    *row = SIZE_MAX;
    if (!array)
        return ok_if(!end.array, STATUS_BAD_HANDLE);
    *row = (size_t)array->image.size[0] * texel_bytes(&array->image);
    return ok_if(end.x < *row && end.y < array->image.size[1] &&
                     bytes <= (array->image.size[1] - end.y) * *row - end.x,
                 STATUS_BAD_VALUE);
}

static void advance(CopyEnd *end, size_t row, size_t bytes) {
    end->x += bytes;
    end->y += end->x / row;
    end->x %= row;
}

Status copy_run(Caller *caller, CopyEnd to, CopyEnd from, size_t bytes, Direction direction,
                Handle stream, Status (*submit)(Caller *, Operation, Handle)) {
    size_t to_row = 0;
    size_t from_row = 0;
    TRY(row_bytes_of(caller, to, bytes, &to_row));
    TRY(row_bytes_of(caller, from, bytes, &from_row));
    while (bytes) {
        size_t width = min_u64(bytes, min_u64(to_row - to.x, from_row - from.x));
        bool is_whole_rows = (!to.array || width == to_row) && (!from.array || width == from_row);
        size_t height = is_whole_rows ? bytes / width : 1;
        to.pitch = from.pitch = width;
        TRY(submit(caller, copy_rows(caller, to, from, width, height, direction), stream));
        advance(&to, to_row, width * height);
        advance(&from, from_row, width * height);
        bytes -= width * height;
    }
    return STATUS_OK;
}

static Status submit_in_order(Caller *caller, Operation operation, int order, Handle stream) {
    if (order < READ_IN_STREAM || order > READ_ANY_TIME)
        return operation_drop(caller->driver, &operation, STATUS_BAD_VALUE);
    // Only a source that is read in the stream's order may be written by the stream's earlier work.
    return order == READ_IN_STREAM ? stream_submit(caller, stream, operation)
           : order == READ_DURING_CALL && !operation.command.pageable
               ? copy_now(caller, operation, stream)
               : copy_later(caller, operation, stream);
}

Status copy_batch(Caller *caller, const uint64_t *to, const uint64_t *from, const size_t *sizes,
                  size_t count, const BatchAttributes *attributes, const size_t *starts,
                  size_t attribute_count, size_t *failed, Handle stream) {
    OFFER(failed, SIZE_MAX);
    if (!to || !from || !sizes || !count ||
        (attribute_count && (!attributes || !starts || *starts)))
        return STATUS_BAD_VALUE;
    for (size_t i = 0, own = 0; i < count; i++) {
        own += own + 1 < attribute_count && starts[own + 1] <= i;
        OFFER(failed, i);
        TRY(submit_in_order(caller, copy_bytes(caller, to[i], from[i], sizes[i], COPY_INFERRED),
                            attribute_count ? attributes[own].order : READ_IN_STREAM, stream));
    }
    OFFER(failed, SIZE_MAX);
    return STATUS_OK;
}

enum { OPERAND_ARRAY = 2 };

static size_t unit_of(const Caller *caller, const BatchEnd *end) {
    const Array *array =
        end->type == OPERAND_ARRAY ? array_find(caller, end->of.array.handle) : NULL;
    return array ? texel_bytes(&array->image) : 1;
}

static CopyEnd end_from_batch(const BatchEnd *end, Extent extent, size_t unit) {
    if (end->type == OPERAND_ARRAY)
        return (CopyEnd){.array = end->of.array.handle,
                         .x = end->of.array.x,
                         .y = end->of.array.y,
                         .z = end->of.array.z};
    size_t length = end->of.memory.row_length;
    size_t height = end->of.memory.layer_height;
    return (CopyEnd){.address = end->of.memory.address,
                     .pitch = (length ? length : extent.width) * unit,
                     .height = height ? height : extent.height};
}

Status copy_batch_3d(Caller *caller, size_t count, const BatchCopy *copies, size_t *failed,
                     uint64_t flags, Handle stream) {
    OFFER(failed, SIZE_MAX);
    TRY(ok_if(copies && count && !flags, STATUS_BAD_VALUE));
    for (size_t i = 0; i < count; i++) {
        const BatchCopy *each = &copies[i];
        size_t unit = max_u64(unit_of(caller, &each->from), unit_of(caller, &each->to));
        Copy copy = {end_from_batch(&each->from, each->extent, unit),
                     end_from_batch(&each->to, each->extent, unit), each->extent, COPY_INFERRED,
                     true};
        OFFER(failed, i);
        TRY(submit_in_order(caller, copy_operation(caller, copy), each->order, stream));
    }
    OFFER(failed, SIZE_MAX);
    return STATUS_OK;
}

Operation fill_box(Caller *caller, PitchedPointer to, unsigned value, Extent extent) {
    return box_fill_operation(caller, (Rows){to.address, to.pitch, to.pitch * to.height}, extent,
                              value, 1);
}
