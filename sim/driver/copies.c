// Checking copies and fills, and making their commands.
#include "sim/base/address_map.h"
#include "sim/driver/memory.h"
#include "sim/driver/streams.h"
#include "sim/driver/textures.h"

#include <string.h>

// NVIDIA's programming guide gives this as the most that a copy to the device sends at once.
enum { MOST_STAGED_BYTES = 64 << 10 };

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

static Status check_rows(const Driver *driver, Rows rows, Extent extent, bool on_device) {
    if (extent.width > rows.pitch)
        return STATUS_BAD_PITCH;
    uint64_t span = 0;
    if (!rows.address || !span_of(rows, extent, &span) ||
        (extent.depth > 1 && rows.slice_pitch < rows.pitch * extent.height))
        return STATUS_BAD_VALUE;
    const Allocation *allocation = device_find(driver->device.memory, rows.address);
    // An address that was freed, or is not mapped, is no memory of the host's either.
    return ok_if(allocation ? span <= allocation->address + allocation->bytes - rows.address
                            : !on_device && rows.address - ARENA_START >= ARENA_BYTES,
                 STATUS_BAD_VALUE);
}

static Rows rows_of(const CopyEnd *end) {
    uint64_t slice_pitch = end->pitch * end->height;
    return (Rows){end->address + end->x + end->y * end->pitch + end->z * slice_pitch, end->pitch,
                  slice_pitch};
}

Copy linear_copy(uint64_t to, uint64_t from, size_t bytes, Direction direction) {
    return (Copy){.from = {.address = from, .pitch = bytes, .height = 1},
                  .to = {.address = to, .pitch = bytes, .height = 1},
                  .extent = {bytes, 1, 1},
                  .direction = direction};
}

static bool fits(size_t start, size_t count, uint64_t size) {
    return start <= size && count <= size - start;
}

// Turns an end that is an array into its memory.
static Status resolve_array(const Caller *caller, CopyEnd *end, Extent extent) {
    const Array *array = array_find(caller, end->array);
    if (!array)
        return ok_if(!end->array, STATUS_BAD_HANDLE);
    const Image *image = &array->image;
    size_t unit = texel_bytes(image);
    if (end->address || end->x % unit || extent.width % unit ||
        !fits(end->x, extent.width, image->size[0] * unit) ||
        !fits(end->y, extent.height, image->size[1]) || !fits(end->z, extent.depth, image->size[2]))
        return STATUS_BAD_VALUE;
    end->address = image->address;
    end->pitch = image->pitch;
    end->height = image->size[1];
    return STATUS_OK;
}

// HIP goes by the pointers, whatever direction the call names.
static Direction direction_of(const Caller *caller, const Copy *copy) {
    const DeviceMemory *memory = caller->driver->device.memory;
    bool is_named = copy->direction <= COPY_INFERRED || copy->direction == COPY_ON_DEVICE_BY_DMA;
    return is_amd(gpu_of(caller)) && is_named &&
                   (device_find(memory, copy->to.address) ||
                    device_find(memory, copy->from.address))
               ? COPY_INFERRED
               : copy->direction;
}

static Status make_copy(Caller *caller, Copy copy, Command *command) {
    const Driver *driver = caller->driver;
    TRY(resolve_array(caller, &copy.from, copy.extent));
    TRY(resolve_array(caller, &copy.to, copy.extent));
    Direction direction = direction_of(caller, &copy);
    if (direction > COPY_INFERRED)
        return STATUS_BAD_DIRECTION;
    if (is_empty(copy.extent))
        return STATUS_OK;
    *command =
        device_copy_command(&driver->device, rows_of(&copy.to), rows_of(&copy.from), copy.extent);
    bool within = direction == COPY_DEVICE_TO_DEVICE;
    TRY(check_rows(driver, command->to, copy.extent, within || direction == COPY_HOST_TO_DEVICE));
    return check_rows(driver, command->from, copy.extent,
                      within || direction == COPY_DEVICE_TO_HOST);
}

Operation copy_operation(Caller *caller, Copy copy) {
    Operation operation = mark_operation(NODE_COPY, NULL);
    operation.copy = copy_in_units(caller, copy, false);
    operation.status = make_copy(caller, operation.copy, &operation.command);
    return operation;
}

Copy copy_in_units(const Caller *caller, Copy copy, bool counts_texels) {
    CopyEnd *ends[] = {&copy.from, &copy.to};
    size_t width = copy.extent.width;
    for (size_t i = 0; copy.counts_texels != counts_texels && i < COUNT_OF(ends); i++) {
        const Array *array = array_find(caller, ends[i]->array);
        if (!array)
            continue;
        size_t unit = texel_bytes(&array->image);
        ends[i]->x = counts_texels ? ends[i]->x / unit : ends[i]->x * unit;
        copy.extent.width = counts_texels ? width / unit : width * unit;
    }
    copy.counts_texels = counts_texels;
    return copy;
}

Operation box_fill_operation(Caller *caller, Rows to, Extent extent, unsigned value,
                             unsigned value_bytes) {
    if (is_empty(extent))
        return mark_operation(NODE_FILL, NULL);
    if (check_rows(caller->driver, to, extent, true))
        return failed_operation(STATUS_BAD_VALUE);
    return (Operation){
        .kind = NODE_FILL,
        .command = device_fill_command(&caller->driver->device, to, extent, value, value_bytes)};
}

Operation fill_operation(Caller *caller, Fill fill) {
    size_t width = 0;
    if ((fill.value_bytes != 1 && fill.value_bytes != 2 && fill.value_bytes != 4) ||
        fill.address % fill.value_bytes ||
        __builtin_mul_overflow(fill.width, fill.value_bytes, &width))
        return failed_operation(STATUS_BAD_VALUE);
    size_t pitch = fill.height == 1 ? width : fill.pitch;
    return box_fill_operation(caller, (Rows){fill.address, pitch, pitch * fill.height},
                              (Extent){width, fill.height, 1}, fill.value, fill.value_bytes);
}

// The rows are packed, and `from` then counts from the start of the command's data.
static void stage(Command *command) {
    Extent extent = command->extent;
    Rows from = command->from;
    command->data_bytes = extent.width * extent.height * extent.depth;
    command->data = NEW_ARRAY(uint8_t, command->data_bytes);
    command->from = (Rows){0, extent.width, extent.width * extent.height};
    for (size_t row = 0; row < extent.height * extent.depth; row++)
        memcpy(command->data + row * extent.width,
               host_pointer(from.address + row % extent.height * from.pitch +
                            row / extent.height * from.slice_pitch),
               extent.width);
}

Status copy_later(Caller *caller, Operation operation, Handle handle) {
    Command *command = &operation.command;
    Stream *stream = NULL;
    // A graph reads the host's memory at each launch.
    if (!operation.status && command->kind == COMMAND_COPY_TO_DEVICE && command->pageable &&
        transfer_bytes(command) <= MOST_STAGED_BYTES && !stream_find(caller, handle, &stream) &&
        !stream->capture)
        stage(command);
    return stream_submit(caller, handle, operation);
}

Status copy_now(Caller *caller, Operation operation, Handle handle) {
    Stream *stream = NULL;
    Status status = operation.status ? operation.status : stream_for_work(caller, handle, &stream);
    if (!status && stream->capture)
        status = capture_invalidate(stream->capture, STATUS_CAPTURE_FORBIDS);
    if (status)
        return operation_drop(caller->driver, &operation, status);
    Job *job = stream_enqueue(caller->driver, stream, operation.command);
    device_wait(&caller->driver->device, job);
    job_release(job);
    return learn_of_fault(caller->driver);
}

// CUDA promises the wait only for pinned memory. Programs count on it for managed memory too: a
// GPU begins the fill at once, while ours would leave it until the host next waited.
Status fill_now(Caller *caller, Operation operation) {
    const Allocation *target =
        device_find(caller->driver->device.memory, operation.command.to.address);
    return target && target->kind != MEMORY_DEVICE && target->kind != MEMORY_MAPPED
               ? copy_now(caller, operation, NULL)
               : stream_submit(caller, NULL, operation);
}
