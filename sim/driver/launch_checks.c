// Checking a launch as a GPU's driver would, and making its command.
#include "sim/driver/launches.h"

#include "sim/base/demangle.h"
#include "sim/driver/streams.h"

#include <inttypes.h>
#include <string.h>

static Status reject(Caller *caller, const Kernel *kernel, Status status, const char *format, ...)
    PRINTF_LIKE(4);

static Status reject(Caller *caller, const Kernel *kernel, Status status, const char *format, ...) {
    char *name = demangle_short(kernel->mangled);
    text_add(&caller->rejection, "a launch of %s was rejected: ", name);
    free(name);
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&caller->rejection, format, arguments);
    va_end(arguments);
    return status;
}

static bool same_shape(Dim3 a, Dim3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static Status check_shape(Caller *caller, const Kernel *kernel, Dim3 grid, Dim3 block) {
    const Config *config = gpu_of(caller);
    if (!volume(block) || block.z > max_block_depth(config) ||
        volume(block) > config->sm_max_block_threads)
        return reject(caller, kernel, STATUS_BAD_SHAPE,
                      "its block is %s, and a block has from 1 to %" PRIu64
                      " threads, at most %" PRIu64 " along z",
                      label_dim3(block).text, config->sm_max_block_threads,
                      max_block_depth(config));
    if (!volume(grid) || grid.x > MAX_GRID_WIDTH ||
        max_u64(grid.y, grid.z) > max_grid_height(config))
        return reject(caller, kernel, STATUS_BAD_SHAPE,
                      "its grid is %s, and a grid has from 1 to %d blocks along x, and to %" PRIu64
                      " along y and z",
                      label_dim3(grid).text, MAX_GRID_WIDTH, max_grid_height(config));
    // A dispatch packet counts the threads along each axis in 32 bits.
    if (is_amd(config) && ((uint64_t)grid.x * block.x | (uint64_t)grid.y * block.y |
                           (uint64_t)grid.z * block.z) > UINT32_MAX)
        return reject(caller, kernel, STATUS_BAD_SHAPE,
                      "it has 2^32 threads or more along an axis");
    if (kernel->max_threads && volume(block) > kernel->max_threads)
        return reject(caller, kernel, STATUS_BAD_VALUE,
                      "its block has %" PRIu64 " threads, and its launch bounds allow %u",
                      volume(block), kernel->max_threads);
    if (volume(kernel->block) && !same_shape(kernel->block, block))
        return reject(caller, kernel, STATUS_BAD_VALUE, "its block is %s, and its code needs %s",
                      label_dim3(block).text, label_dim3(kernel->block).text);
    return volume(grid) > MAX_GRID_BLOCKS ? not_supported(caller, "a grid of 2^32 blocks or more")
                                          : STATUS_OK;
}

static Status check_call(Caller *caller, const DeviceFunction *function, const KernelCall *call) {
    const Kernel *kernel = function->kernel;
    TRY(check_shape(caller, kernel, call->grid, call->block));
    if (call->shared_bytes > function->max_dynamic_bytes)
        return reject(caller, kernel, STATUS_BAD_VALUE,
                      "it asks for %zu bytes of dynamic shared memory, and its attribute "
                      "MaxDynamicSharedMemorySize is %" PRIu64,
                      call->shared_bytes, function->max_dynamic_bytes);
    if (!device_occupancy(&caller->driver->device, kernel, volume(call->block), call->shared_bytes,
                          0)
             .blocks)
        return reject(caller, kernel, STATUS_BLOCK_TOO_LARGE,
                      "a block of %" PRIu64 " threads with %u registers each does not fit on an SM",
                      volume(call->block), kernel->registers);
    bool has_arguments = call->arguments || call->packed;
    for (uint32_t i = 0; call->arguments && i < kernel->parameter_count; i++)
        has_arguments &= call->arguments[i] != NULL;
    if (kernel->parameter_count && !has_arguments)
        return reject(caller, kernel, STATUS_BAD_VALUE, "it was not given its arguments");
    return STATUS_OK;
}

static uint8_t *copy_arguments(const KernelCall *call, const Kernel *kernel) {
    uint8_t *parameters = NEW_ARRAY(uint8_t, kernel->parameter_bytes + 1);
    if (!call->arguments && call->packed)
        memcpy(parameters, call->packed, min_u64(call->packed_bytes, kernel->parameter_bytes));
    for (uint32_t i = 0; call->arguments && i < kernel->parameter_count; i++)
        memcpy(parameters + kernel->parameters[i].offset, call->arguments[i],
               kernel->parameters[i].size);
    return parameters;
}

static uint32_t blocks_along(uint32_t clusters, uint32_t size) {
    return (uint32_t)min_u64((uint64_t)clusters * size, UINT32_MAX);
}

Operation kernel_operation(Caller *caller, KernelCall call) {
    DeviceFunction *function = function_find(caller, call.function);
    if (!function) {
        text_add(&caller->rejection, "a launch was rejected: it names no kernel that is loaded");
        return failed_operation(STATUS_BAD_FUNCTION);
    }
    const Kernel *kernel = function->kernel;
    // A kernel with __block_size__ is launched with a number of clusters, and a block of 1.
    if (kernel->blocks_are_clusters) {
        call.grid = (Dim3){blocks_along(call.grid.x, kernel->cluster.x),
                           blocks_along(call.grid.y, kernel->cluster.y),
                           blocks_along(call.grid.z, kernel->cluster.z)};
        call.block = volume(call.block) == 1 ? kernel->block : call.block;
    }
    Status status = check_call(caller, function, &call);
    if (status)
        return failed_operation(status);
    return (Operation){.kind = NODE_KERNEL,
                       .uses = object_retain(function->library),
                       .function = function,
                       .command = {.kind = COMMAND_LAUNCH,
                                   .kernel = kernel,
                                   .grid = call.grid,
                                   .block = call.block,
                                   .hints.carveout = carveout_of(caller, function),
                                   .dynamic_shared_bytes = (uint32_t)call.shared_bytes,
                                   .data = copy_arguments(&call, kernel),
                                   .data_bytes = kernel->parameter_bytes}};
}

static Status settle_cluster(Caller *caller, const DeviceFunction *function, Command *command) {
    const Kernel *kernel = function->kernel;
    Dim3 required = required_cluster(function);
    if (volume(required) && volume(command->cluster) && !same_shape(required, command->cluster))
        return reject(caller, kernel, STATUS_BAD_CLUSTER, "its cluster is %s, and it needs %s",
                      label_dim3(command->cluster).text, label_dim3(required).text);
    if (volume(required))
        command->cluster = required;
    if (!volume(command->cluster))
        return kernel->needs_cluster
                   ? reject(caller, kernel, STATUS_BAD_CLUSTER, "it needs a size of cluster")
                   : STATUS_OK;
    uint64_t largest = largest_cluster(gpu_of(caller), function);
    if (!clusters_fit_grid(command->cluster, command->grid) || volume(command->cluster) > largest)
        return reject(caller, kernel, STATUS_BAD_CLUSTER,
                      "its cluster is %s, which must divide its grid %s and have at most %" PRIu64
                      " blocks",
                      label_dim3(command->cluster).text, label_dim3(command->grid).text, largest);
    return STATUS_OK;
}

Status check_residency(Caller *caller, Operation *operation, const SmSet *sms) {
    const Config *config = gpu_of(caller);
    Command *command = &operation->command;
    TRY(settle_cluster(caller, operation->function, command));
    if (!command->cooperative && !volume(command->cluster))
        return STATUS_OK;
    uint64_t each =
        device_occupancy(&caller->driver->device, command->kernel, volume(command->block),
                         command->dynamic_shared_bytes, command->hints.carveout)
            .blocks;
    uint64_t size = max_u64(volume(command->cluster), 1);
    uint64_t clusters = resident_clusters(config, each, size);
    if (sms && sm_set_size(sms))
        clusters = min_u64(clusters, each * sm_set_size(sms) / size);
    if (!clusters)
        return reject(caller, command->kernel, STATUS_BAD_CLUSTER,
                      "a cluster of %" PRIu64 " of its blocks does not fit", size);
    if (command->cooperative && volume(command->grid) > clusters * size)
        return reject(caller, command->kernel, STATUS_COOPERATIVE_TOO_LARGE,
                      "it is cooperative and has %" PRIu64 " blocks, of which %" PRIu64
                      " fit at once",
                      volume(command->grid), clusters * size);
    return STATUS_OK;
}

static Status check_stream(Caller *caller, Handle handle, Operation *operation, Stream **stream) {
    TRY(operation->status);
    Status status = stream_for_work(caller, handle, stream);
    if (status)
        return reject(caller, operation->command.kernel, status, "%s",
                      status == STATUS_CAPTURE_IMPLICIT
                          ? "it went to the legacy stream while a blocking stream was capturing"
                      : status == STATUS_CAPTURE_INVALIDATED
                          ? "an earlier call had invalidated its stream's capture"
                          : "its stream does not exist");
    return check_residency(caller, operation, &queue_spec((*stream)->queue)->sms);
}

Status stream_launch(Caller *caller, Handle handle, Operation operation, LaunchEvents events) {
    Driver *driver = caller->driver;
    Stream *stream = NULL;
    Status status = check_stream(caller, handle, &operation, &stream);
    if (status)
        return operation_drop(driver, &operation, status);
    if (!operation.names_priority)
        operation.command.priority = command_priority(gpu_of(caller), stream->priority);
    operation.names_priority = true;
    if (!operation.command.hints.window.bytes)
        operation.command.hints.window = stream->window;
    operation.command.hints.set_aside = driver->limits[DEVICE_LIMIT_PERSISTING_L2];
    Job *job = NULL;
    if (stream->capture) {
        TRY(capture_add(driver, stream, operation));
    } else {
        job = stream_enqueue(driver, stream, operation.command);
        operation.command = (Command){0};
        operation_drop(driver, &operation, STATUS_OK);
    }
    const Handle by_port[] = {[PORT_TRIGGER] = events.triggered, [PORT_LAUNCHED] = events.begun};
    for (unsigned port = PORT_TRIGGER; port <= PORT_LAUNCHED; port++) {
        Event *event = event_find(caller, by_port[port]);
        if (event && job)
            event_set(event, job, AFTER_TRIGGER);
        else if (event)
            event_capture(event, stream, (uint8_t)port);
    }
    job_release(job);
    return STATUS_OK;
}
