#include "sim/api/cuda/device_runtime.h"

#include "sim/api/cuda/properties.h"
#include "sim/driver/contexts.h"
#include "sim/driver/nested.h"

#include <string.h>

// The handles that the headers define. Those that a kernel makes follow them.
enum { STREAM_OF_THREAD = 2, STREAM_TAIL, STREAM_FIRE_AND_FORGET, FIRST_HANDLE = 0x100 };
enum { STREAM_NON_BLOCKING = 1, EVENT_DISABLE_TIMING = 2 };

// What is kept in a nest, by name.
enum { BLOCK_STREAM, THREAD_STREAM, LAST_ERROR, BUFFER, TEXT };

// In front of the parameters in a buffer.
typedef struct {
    _Alignas(64) uint64_t function;
    Dim3 grid, block;
    uint32_t shared_bytes;
} LaunchShape;

typedef struct {
    Device *device;
    Nest *nest;
    const DeviceCall *call;
} DeviceCaller;

static uint64_t wide(DeviceCaller caller, unsigned word) {
    return (uint64_t)caller.call->words[word + 1] << 32 | caller.call->words[word];
}

static Dim3 dim3_at(DeviceCaller caller, unsigned word) {
    const uint32_t *words = caller.call->words + word;
    return (Dim3){words[0], words[1], words[2]};
}

// The first argument says where.
static Status answer(DeviceCaller caller, uint64_t value, size_t bytes) {
    if (!wide(caller, 0))
        return STATUS_BAD_VALUE;
    caller.call->write(caller.call, wide(caller, 0), &value, bytes);
    return STATUS_OK;
}

// 0 if the handle is not one that this launch has made.
static uint64_t made_point(DeviceCaller caller, uint64_t handle) {
    return handle - FIRST_HANDLE - 1 < caller.nest->points.count ? handle - FIRST_HANDLE : 0;
}

static uint64_t stream_point(DeviceCaller caller, uint64_t handle) {
    const DeviceCall *call = caller.call;
    if (handle > STREAM_OF_THREAD)
        return made_point(caller, handle);
    bool is_own = handle == STREAM_OF_THREAD || (!handle && call->has_own_stream);
    uint64_t *point = nest_value(caller.nest, is_own ? THREAD_STREAM : BLOCK_STREAM, call->block,
                                 is_own ? call->thread : 0);
    if (!*point)
        *point = nest_add_point(caller.nest);
    return *point;
}

static Status submit_to(DeviceCaller caller, Command command, uint64_t handle) {
    uint64_t stream = stream_point(caller, handle);
    if (handle == STREAM_TAIL) {
        ARRAY_PUSH(&caller.nest->tail, command);
    } else if (stream || handle == STREAM_FIRE_AND_FORGET) {
        nest_submit(caller.device, caller.nest, command, stream, 0);
    } else {
        command_free(&command);
        return STATUS_BAD_HANDLE;
    }
    return STATUS_OK;
}

// Returns the address of the parameters, or 0.
static uint64_t make_buffer(DeviceCaller caller, const LaunchShape *shape, uint64_t bytes) {
    enum { LARGEST_PARAMETERS = 32 << 10 };
    DeviceMemory *memory = caller.device->memory;
    uint64_t address = bytes <= LARGEST_PARAMETERS
                           ? device_allocate(memory, sizeof *shape + bytes, MEMORY_LAUNCH)
                           : 0;
    if (!address)
        return 0;
    memcpy(device_bytes_at(memory, address), shape, sizeof *shape);
    ARRAY_PUSH(&caller.nest->buffers, address);
    *nest_value(caller.nest, BUFFER, address + sizeof *shape, 0) = caller.nest->buffers.count;
    return address + sizeof *shape;
}

static uint64_t make_buffer_for_launch(DeviceCaller caller) {
    LaunchShape shape = {wide(caller, 0), dim3_at(caller, 2), dim3_at(caller, 5),
                         caller.call->words[8]};
    const Kernel *kernel = caller.call->find_kernel(caller.call, shape.function);
    return make_buffer(caller, &shape, kernel ? kernel->parameter_bytes : 0);
}

static Status check_launch(const Device *device, const Kernel *kernel, LaunchShape shape) {
    const Config *config = &device->config;
    uint64_t threads = volume(shape.block);
    if (!kernel)
        return STATUS_BAD_FUNCTION;
    if (!volume(shape.grid) || volume(shape.grid) > MAX_GRID_BLOCKS ||
        shape.grid.x > MAX_GRID_WIDTH ||
        max_u64(shape.grid.y, shape.grid.z) > max_grid_height(config) || !threads ||
        threads > config->sm_max_block_threads || shape.block.z > max_block_depth(config))
        return STATUS_BAD_SHAPE;
    if (volume(kernel->cluster) > 1 || kernel->needs_cluster)
        return STATUS_BAD_CLUSTER;
    bool fits = (!kernel->max_threads || threads <= kernel->max_threads) &&
                device_occupancy(device, kernel, threads, shape.shared_bytes, 0).blocks;
    return fits ? STATUS_OK : STATUS_BLOCK_TOO_LARGE;
}

// `given` is NULL if the buffer has the shape.
static Status launch(DeviceCaller caller, uint64_t buffer, const LaunchShape *given,
                     uint64_t stream) {
    DeviceMemory *memory = caller.device->memory;
    uint64_t *number = nest_value(caller.nest, BUFFER, buffer, 0);
    uint64_t *start = *number ? &caller.nest->buffers.items[*number - 1] : NULL;
    *number = 0;
    if (!start && (buffer || !given))
        return STATUS_BAD_VALUE;
    LaunchShape shape = given ? *given : *(const LaunchShape *)device_bytes_at(memory, *start);
    const Kernel *kernel = caller.call->find_kernel(caller.call, shape.function);
    Status status = check_launch(caller.device, kernel, shape);
    Command command = {.kind = COMMAND_LAUNCH,
                       .data_bytes = status ? 0 : kernel->parameter_bytes,
                       .kernel = kernel,
                       .grid = shape.grid,
                       .block = shape.block,
                       .dynamic_shared_bytes = shape.shared_bytes};
    command.data = NEW_ARRAY(uint8_t, command.data_bytes + 1);
    if (start) {
        memcpy(command.data, device_bytes_at(memory, buffer),
               min_u64(command.data_bytes, device_find(memory, *start)->bytes - sizeof shape));
        device_release(memory, *start);
        *start = 0;
    }
    if (status)
        command_free(&command);
    return status ? status : submit_to(caller, command, stream);
}

static bool is_on_device(const Device *device, Rows rows, Extent extent) {
    const Allocation *allocation = device_find(device->memory, rows.address);
    uint64_t room = allocation ? allocation->address + allocation->bytes - rows.address : 0;
    return extent.width <= min_u64(rows.pitch, room) &&
           extent.height - 1 <= (room - extent.width) / rows.pitch;
}

// `from` is NULL for a fill.
static Status transfer(DeviceCaller caller, Rows to, const Rows *from, uint32_t value,
                       Extent extent, uint64_t stream) {
    const Device *device = caller.device;
    if (!extent.width || !extent.height)
        return STATUS_OK;
    if (!is_on_device(device, to, extent) || (from && !is_on_device(device, *from, extent)))
        return STATUS_BAD_VALUE;
    return submit_to(caller,
                     from ? device_copy_command(device, to, *from, extent)
                          : device_fill_command(device, to, extent, value, 1),
                     stream);
}

static Status call_for_transfer(DeviceCaller caller) {
    const uint32_t *words = caller.call->words;
    DeviceCallKind kind = caller.call->kind;
    bool has_rows = kind == DEVICE_CALL_COPY_2D || kind == DEVICE_CALL_FILL_2D;
    Rows to = {wide(caller, 0), wide(caller, has_rows ? 2 : 4), 0};
    if (kind == DEVICE_CALL_COPY)
        return transfer(caller, to, &(Rows){wide(caller, 2), to.pitch, 0}, 0,
                        (Extent){to.pitch, 1, 1}, wide(caller, 8));
    if (kind == DEVICE_CALL_COPY_2D)
        return transfer(caller, to, &(Rows){wide(caller, 4), wide(caller, 6), 0}, 0,
                        (Extent){wide(caller, 8), wide(caller, 10), 1}, wide(caller, 14));
    if (kind == DEVICE_CALL_FILL)
        return transfer(caller, to, NULL, words[2], (Extent){to.pitch, 1, 1}, wide(caller, 6));
    return transfer(caller, to, NULL, words[4], (Extent){wide(caller, 6), wide(caller, 8), 1},
                    wide(caller, 10));
}

static Status connect(DeviceCaller caller, uint64_t event_handle, uint64_t stream_handle,
                      bool records) {
    uint64_t event = made_point(caller, event_handle);
    uint64_t stream = stream_point(caller, stream_handle);
    if (!event || !stream)
        return STATUS_BAD_HANDLE;
    if (records)
        nest_record(caller.nest, event, stream);
    else
        nest_submit(caller.device, caller.nest, (Command){.kind = COMMAND_MARK}, stream, event);
    return STATUS_OK;
}

static Status create_point(DeviceCaller caller, uint32_t required_flags) {
    return caller.call->words[2] == required_flags
               ? answer(caller, FIRST_HANDLE + nest_add_point(caller.nest), sizeof(Handle))
               : STATUS_BAD_VALUE;
}

static Status allocate_on_heap(DeviceCaller caller) {
    uint64_t address =
        heap_allocate(caller.device->memory, caller.device->heap_bytes, wide(caller, 2), 1);
    return address ? answer(caller, address, sizeof address) : STATUS_OUT_OF_MEMORY;
}

static Status free_on_heap(DeviceCaller caller) {
    return heap_release(caller.device->memory, wide(caller, 0)) ? STATUS_OK : STATUS_BAD_VALUE;
}

static Status query(DeviceCaller caller) {
    const DeviceCall *call = caller.call;
    int number = call->kind == DEVICE_CALL_GET_VERSION ? CUDA_13_VERSION
                                                       : call->kind == DEVICE_CALL_GET_DEVICE_COUNT;
    size_t limit = 0;
    if (call->kind == DEVICE_CALL_GET_LIMIT)
        return limit_get(driver_of(caller.device), &limit, call->words[2])
                   ? STATUS_BAD_LIMIT
                   : answer(caller, limit, sizeof limit);
    if (call->kind == DEVICE_CALL_GET_ATTRIBUTE &&
        (call->words[3] ||
         get_device_attribute(&caller.device->config, &number, (int)call->words[2])))
        return STATUS_BAD_VALUE;
    return answer(caller, (uint32_t)number, sizeof number);
}

static Status query_occupancy(DeviceCaller caller) {
    const Kernel *kernel = caller.call->find_kernel(caller.call, wide(caller, 2));
    int threads = (int)caller.call->words[4];
    if (!kernel || threads <= 0)
        return kernel ? STATUS_BAD_VALUE : STATUS_BAD_FUNCTION;
    return answer(
        caller,
        device_occupancy(caller.device, kernel, (uint64_t)threads, (uint32_t)wide(caller, 6), 0)
            .blocks,
        sizeof(int));
}

// For the calls that return an error code.
static Status perform(DeviceCaller caller) {
    const DeviceCall *call = caller.call;
    switch (call->kind) {
    case DEVICE_CALL_LAUNCH:
        return launch(caller, wide(caller, 2),
                      &(LaunchShape){wide(caller, 0), dim3_at(caller, 4), dim3_at(caller, 7),
                                     call->words[10]},
                      wide(caller, 12));
    case DEVICE_CALL_LAUNCH_BUFFER:
        return launch(caller, wide(caller, 0), NULL, wide(caller, 2));
    case DEVICE_CALL_CREATE_STREAM:
        return create_point(caller, STREAM_NON_BLOCKING);
    case DEVICE_CALL_CREATE_EVENT:
        return create_point(caller, EVENT_DISABLE_TIMING);
    case DEVICE_CALL_DESTROY_STREAM:
    case DEVICE_CALL_DESTROY_EVENT:
        return made_point(caller, wide(caller, 0)) ? STATUS_OK : STATUS_BAD_HANDLE;
    case DEVICE_CALL_WAIT_FOR_EVENT:
        return connect(caller, wide(caller, 2), wide(caller, 0), false);
    case DEVICE_CALL_RECORD_EVENT:
    case DEVICE_CALL_RECORD_EVENT_WITH_FLAGS:
        return connect(caller, wide(caller, 0), wide(caller, 2), true);
    case DEVICE_CALL_COPY:
    case DEVICE_CALL_COPY_2D:
    case DEVICE_CALL_FILL:
    case DEVICE_CALL_FILL_2D:
        return call_for_transfer(caller);
    case DEVICE_CALL_MALLOC:
        return allocate_on_heap(caller);
    case DEVICE_CALL_FREE:
        return free_on_heap(caller);
    case DEVICE_CALL_GET_OCCUPANCY:
    case DEVICE_CALL_GET_OCCUPANCY_WITH_FLAGS:
        return query_occupancy(caller);
    default:
        return query(caller);
    }
}

static uint64_t text_on_device(DeviceCaller caller, const char *text) {
    uint64_t *address = nest_value(caller.nest, TEXT, (uintptr_t)text, 0);
    if (!*address &&
        (*address = device_allocate(caller.device->memory, strlen(text) + 1, MEMORY_LAUNCH))) {
        memcpy(device_bytes_at(caller.device->memory, *address), text, strlen(text) + 1);
        ARRAY_PUSH(&caller.nest->buffers, *address);
    }
    return *address;
}

uint64_t call_device_runtime(void *device, Job *job, const DeviceCall *call) {
    DeviceCaller caller = {device, nest_of(device, job), call};
    switch (call->kind) {
    case DEVICE_CALL_GET_BUFFER:
        return make_buffer(caller, &(LaunchShape){0}, wide(caller, 2));
    case DEVICE_CALL_GET_BUFFER_FOR_LAUNCH:
        return make_buffer_for_launch(caller);
    case DEVICE_CALL_GET_ERROR_STRING:
        return text_on_device(
            caller, text_or(error_text(API_CUDA, (int)call->words[0]), UNKNOWN_CUDA_ERROR));
    case DEVICE_CALL_GET_ERROR_NAME:
        return text_on_device(
            caller, text_or(error_name(API_CUDA, (int)call->words[0]), UNKNOWN_CUDA_ERROR));
    default:
        break;
    }
    bool asks =
        call->kind == DEVICE_CALL_GET_LAST_ERROR || call->kind == DEVICE_CALL_PEEK_AT_LAST_ERROR;
    uint64_t status = asks ? 0 : (uint64_t)error_number(API_CUDA, perform(caller));
    if (!asks && !status)
        return status;
    uint64_t *last = nest_value(caller.nest, LAST_ERROR, call->block, call->thread);
    status = asks ? *last : status;
    *last = call->kind == DEVICE_CALL_GET_LAST_ERROR ? 0 : status;
    return status;
}
