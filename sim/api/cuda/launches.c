#include "sim/api/cuda/launches.h"

#include "sim/api/cuda/properties.h"
#include "sim/driver/streams.h"

#include <string.h>

KernelCall kernel_call(const void *function, Dim3 grid, Dim3 block, size_t shared_bytes,
                       void **arguments, void *const *extra) {
    enum { KEY_BUFFER = 1, KEY_BUFFER_SIZE = 2, KEY_HIP_END = 3 };
    KernelCall call = {function, grid, block, shared_bytes, arguments, NULL, 0};
    const size_t *size = NULL;
    for (; extra && *extra && address_of(*extra) != KEY_HIP_END; extra += 2) {
        if (address_of(extra[0]) == KEY_BUFFER)
            call.packed = extra[1];
        else if (address_of(extra[0]) == KEY_BUFFER_SIZE)
            size = extra[1];
    }
    call.packed = size ? call.packed : NULL;
    call.packed_bytes = size ? *size : 0;
    return call;
}

Status launch(Caller *caller, KernelCall call, Handle stream, bool cooperative) {
    Operation operation = kernel_operation(caller, call);
    operation.command.cooperative = cooperative;
    return stream_launch(caller, stream, operation, (LaunchEvents){0});
}

size_t attribute_bytes(int id) {
    enum { ACCESS_POLICY_BYTES = 28 };
    return id == ATTRIBUTE_ACCESS_POLICY                                  ? ACCESS_POLICY_BYTES
           : id == ATTRIBUTE_CLUSTER || id == ATTRIBUTE_PREFERRED_CLUSTER ? sizeof(Dim3)
                                                                          : sizeof(int);
}

static bool is_launch_hint(int id) {
    return id == ATTRIBUTE_ACCESS_POLICY || id == ATTRIBUTE_SYNC_POLICY ||
           id == ATTRIBUTE_CLUSTER_POLICY || id == ATTRIBUTE_DOMAIN_MAP || id == ATTRIBUTE_DOMAIN ||
           id == ATTRIBUTE_PREFERRED_CLUSTER || id == ATTRIBUTE_CARVEOUT || id == ATTRIBUTE_NVLINK;
}

Status read_access_window(const void *value, AccessWindow *window) {
    struct {
        uint64_t address, bytes;
        float ratio;
        unsigned on_hit, on_miss;
    } given;
    memcpy(&given, value, attribute_bytes(ATTRIBUTE_ACCESS_POLICY));
    if (!given.bytes) {
        *window = (AccessWindow){0};
        return STATUS_OK;
    }
    if (!(given.ratio >= 0 && given.ratio <= 1) || given.on_hit > EVICT_LAST ||
        given.on_miss > EVICT_LAST)
        return STATUS_BAD_VALUE;
    *window = (AccessWindow){given.address, given.bytes, (uint32_t)(given.ratio * WHOLE_WINDOW),
                             given.on_hit, given.on_miss};
    return STATUS_OK;
}

Status set_launch_attribute(Caller *caller, Operation *operation, int id, const void *value) {
    Command *command = &operation->command;
    int number = *(const int *)value;
    switch (id) {
    case ATTRIBUTE_COOPERATIVE:
        command->cooperative = number;
        return STATUS_OK;
    case ATTRIBUTE_PROGRAMMATIC:
        command->programmatic = number;
        return STATUS_OK;
    case ATTRIBUTE_CLUSTER:
        command->cluster = *(const Dim3 *)value;
        operation->names_cluster = true;
        return STATUS_OK;
    case ATTRIBUTE_PRIORITY:
        command->priority = command_priority(gpu_of(caller), number);
        operation->names_priority = true;
        return STATUS_OK;
    case ATTRIBUTE_DEVICE_UPDATABLE:
        return number ? not_supported(caller, "a node that the device updates") : STATUS_OK;
    default:
        if (id == ATTRIBUTE_ACCESS_POLICY)
            TRY(read_access_window(value, &command->hints.window));
        if (id == ATTRIBUTE_CARVEOUT && number >= 0 && number <= 100)
            command->hints.carveout = 1 + (uint32_t)number;
        if (is_launch_hint(id))
            memcpy(hint_named(&operation->hints, id)->value, value, attribute_bytes(id));
        return ok_if(is_launch_hint(id) || id == ATTRIBUTE_IGNORED, STATUS_BAD_VALUE);
    }
}

Status get_launch_attribute(const Caller *caller, Operation *operation, int id, void *value) {
    const Command *command = &operation->command;
    switch (id) {
    case ATTRIBUTE_COOPERATIVE:
        return ANSWER((int *)value, command->cooperative);
    case ATTRIBUTE_PROGRAMMATIC:
        return ANSWER((int *)value, command->programmatic);
    case ATTRIBUTE_DEVICE_UPDATABLE:
        return ANSWER((int *)value, 0);
    case ATTRIBUTE_CLUSTER:
        return ANSWER((Dim3 *)value, command->cluster);
    case ATTRIBUTE_PRIORITY:
        return ANSWER((int *)value, operation->names_priority
                                        ? program_priority(gpu_of(caller), command->priority)
                                        : 0);
    default:
        TRY(ok_if(is_launch_hint(id), STATUS_BAD_VALUE));
        memcpy(value, hint_named(&operation->hints, id)->value, attribute_bytes(id));
        return STATUS_OK;
    }
}

LaunchConfig config_from_driver(const DriverConfig *config) {
    return (LaunchConfig){config->grid,   config->block,      config->shared_bytes,
                          config->stream, config->attributes, config->attribute_count};
}

Status launch_configured(Caller *caller, LaunchConfig config, const void *function,
                         void **arguments, void **extra) {
    if (config.attribute_count && !config.attributes)
        return STATUS_BAD_VALUE;
    Operation operation =
        kernel_operation(caller, kernel_call(function, config.grid, config.block,
                                             config.shared_bytes, arguments, extra));
    LaunchEvents events = {0};
    for (unsigned i = 0; !operation.status && i < config.attribute_count; i++) {
        const LaunchAttribute *attribute = &config.attributes[i];
        Handle *event = attribute->id == ATTRIBUTE_PROGRAMMATIC_EVENT ? &events.triggered
                        : attribute->id == ATTRIBUTE_COMPLETION_EVENT ? &events.begun
                                                                      : NULL;
        OFFER(event, attribute->value.event);
        operation.status =
            event ? ok_if(event_find(caller, *event), STATUS_BAD_HANDLE)
                  : set_launch_attribute(caller, &operation, attribute->id, &attribute->value);
    }
    return stream_launch(caller, config.stream, operation, events);
}

Status count_clusters(Caller *caller, int *answer, const void *function, LaunchConfig config,
                      bool largest) {
    Dim3 cluster = {0};
    for (unsigned i = 0; config.attributes && i < config.attribute_count; i++) {
        if (config.attributes[i].id == ATTRIBUTE_CLUSTER)
            cluster = config.attributes[i].value.cluster;
    }
    return occupancy_of_clusters(
        caller, answer,
        kernel_call(function, config.grid, config.block, config.shared_bytes, NULL, NULL), cluster,
        largest);
}

// What is between <<< and >>> waits here while the kernel's arguments, which may launch kernels of
// their own, are worked out.
enum { DEEPEST_NESTING = 32 };
static _Thread_local struct {
    LaunchConfig configs[DEEPEST_NESTING];
    unsigned depth;
} pending;

int push_configuration(Api api, Dim3 grid, Dim3 block, size_t shared_bytes, Handle stream) {
    if (pending.depth == DEEPEST_NESTING) {
        Caller *caller = enter(api, false);
        return leave(caller,
                     not_supported(caller, "nesting launches so deeply in their arguments"));
    }
    pending.configs[pending.depth++] = (LaunchConfig){grid, block, shared_bytes, stream, NULL, 0};
    return 0;
}

int pop_configuration(Api api, Dim3 *grid, Dim3 *block, size_t *shared_bytes, Handle *stream) {
    if (!pending.depth)
        return leave(enter(api, false), STATUS_NO_SHAPE);
    const LaunchConfig *config = &pending.configs[--pending.depth];
    *grid = config->grid;
    *block = config->block;
    *shared_bytes = config->shared_bytes;
    *stream = config->stream;
    return 0;
}

Status get_function_attributes(Caller *caller, int *values, const void *name) {
    const DeviceFunction *function = function_find(caller, name);
    if (!function)
        return STATUS_BAD_FUNCTION;
    const Kernel *kernel = function->kernel;
    Dim3 cluster = required_cluster(function);
    const int all[FUNCTION_ATTRIBUTE_COUNT] = {
        [FUNCTION_MAX_THREADS] = (int)largest_block(&caller->driver->device, kernel),
        [FUNCTION_SHARED_BYTES] = (int)kernel->static_shared_bytes,
        [FUNCTION_CONSTANT_BYTES] = (int)kernel->constant_bytes,
        [FUNCTION_LOCAL_BYTES] = (int)kernel->local_bytes,
        [FUNCTION_REGISTERS] = (int)kernel->registers,
        [FUNCTION_VIRTUAL_ARCH] = (int)capability_of(kernel->virtual_arch),
        [FUNCTION_ARCH] = (int)capability_of(kernel->arch),
        [FUNCTION_MAX_DYNAMIC_SHARED] = (int)function->max_dynamic_bytes,
        [FUNCTION_CARVEOUT] = function->preferred_carveout,
        [FUNCTION_NEEDS_CLUSTER] = kernel->needs_cluster,
        [FUNCTION_CLUSTER_WIDTH] = (int)cluster.x,
        [FUNCTION_CLUSTER_HEIGHT] = (int)cluster.y,
        [FUNCTION_CLUSTER_DEPTH] = (int)cluster.z,
        [FUNCTION_LARGE_CLUSTERS] = function->allows_large_clusters,
        [FUNCTION_CLUSTER_POLICY] = function->cluster_policy};
    memcpy(values, all, sizeof all);
    return STATUS_OK;
}

Status get_function_attribute(Caller *caller, int *value, unsigned attribute, const void *name) {
    int values[FUNCTION_ATTRIBUTE_COUNT];
    TRY(get_function_attributes(caller, values, name));
    return attribute < FUNCTION_ATTRIBUTE_COUNT ? ANSWER(value, values[attribute])
                                                : STATUS_BAD_VALUE;
}

Status describe_function(Caller *caller, FunctionAttributes *attributes, const void *name) {
    int of[FUNCTION_ATTRIBUTE_COUNT];
    TRY(get_function_attributes(caller, of, name));
    return ANSWER(
        attributes,
        (FunctionAttributes){.shared_bytes = (size_t)of[FUNCTION_SHARED_BYTES],
                             .constant_bytes = (size_t)of[FUNCTION_CONSTANT_BYTES],
                             .local_bytes = (size_t)of[FUNCTION_LOCAL_BYTES],
                             .max_threads = of[FUNCTION_MAX_THREADS],
                             .registers = of[FUNCTION_REGISTERS],
                             .virtual_arch = of[FUNCTION_VIRTUAL_ARCH],
                             .arch = of[FUNCTION_ARCH],
                             .max_dynamic_shared_bytes = of[FUNCTION_MAX_DYNAMIC_SHARED],
                             .preferred_carveout = of[FUNCTION_CARVEOUT],
                             .needs_cluster = of[FUNCTION_NEEDS_CLUSTER],
                             .cluster = {of[FUNCTION_CLUSTER_WIDTH], of[FUNCTION_CLUSTER_HEIGHT],
                                         of[FUNCTION_CLUSTER_DEPTH]},
                             .cluster_policy = of[FUNCTION_CLUSTER_POLICY],
                             .allows_large_clusters = of[FUNCTION_LARGE_CLUSTERS]});
}

Status set_function_attribute(Caller *caller, const void *name, unsigned attribute, int value) {
    DeviceFunction *function = function_find(caller, name);
    if (!function)
        return STATUS_BAD_FUNCTION;
    uint32_t *axes[] = {&function->cluster.x, &function->cluster.y, &function->cluster.z};
    if (value < (attribute == FUNCTION_CARVEOUT ? -1 : 0))
        return STATUS_BAD_VALUE;
    if (attribute == FUNCTION_MAX_DYNAMIC_SHARED &&
        (uint64_t)value + function->kernel->static_shared_bytes <=
            most_shared_per_block(gpu_of(caller)))
        function->max_dynamic_bytes = (uint64_t)value;
    else if (attribute == FUNCTION_CARVEOUT && value <= 100)
        function->preferred_carveout = value;
    else if (attribute - FUNCTION_CLUSTER_WIDTH < COUNT_OF(axes))
        *axes[attribute - FUNCTION_CLUSTER_WIDTH] = (uint32_t)value;
    else if (attribute == FUNCTION_LARGE_CLUSTERS)
        function->allows_large_clusters = value;
    else if (attribute == FUNCTION_CLUSTER_POLICY)
        function->cluster_policy = value;
    else
        return STATUS_BAD_VALUE;
    return STATUS_OK;
}

Status set_cache_preference(Caller *caller, const void *name, unsigned preference) {
    enum { PREFER_EQUAL = 3 };
    DeviceFunction *function = function_find(caller, name);
    TRY(!function ? STATUS_BAD_FUNCTION : ok_if(preference <= PREFER_EQUAL, STATUS_BAD_VALUE));
    function->cache_preference = preference;
    return STATUS_OK;
}

Status check_function(Caller *caller, const void *name) {
    return ok_if(function_find(caller, name), STATUS_BAD_FUNCTION);
}

Status get_parameter(Caller *caller, const void *name, size_t index, size_t *offset, size_t *size) {
    const DeviceFunction *function = function_find(caller, name);
    if (!function || index >= function->kernel->parameter_count)
        return function ? STATUS_BAD_VALUE : STATUS_BAD_FUNCTION;
    OFFER(size, function->kernel->parameters[index].size);
    return ANSWER(offset, function->kernel->parameters[index].offset);
}

Status set_next_shape(Caller *caller, const void *name, const Dim3 *block,
                      const unsigned *shared_bytes) {
    DeviceFunction *function = function_find(caller, name);
    if (function && block)
        function->next_block = *block;
    if (function && shared_bytes)
        function->next_shared_bytes = *shared_bytes;
    return ok_if(function, STATUS_BAD_FUNCTION);
}

Status set_next_parameter(Caller *caller, const void *name, unsigned offset, const void *value,
                          unsigned bytes) {
    enum { MOST_BYTES = 32764 };
    DeviceFunction *function = function_find(caller, name);
    if (!function || (uint64_t)offset + bytes > MOST_BYTES || (bytes && !value))
        return function ? STATUS_BAD_VALUE : STATUS_BAD_FUNCTION;
    while (function->next_parameters.count < offset + bytes)
        put_byte(&function->next_parameters, 0);
    if (bytes)
        memcpy(function->next_parameters.items + offset, value, bytes);
    return STATUS_OK;
}

Status launch_as_set(Caller *caller, const void *name, unsigned width, unsigned height,
                     Handle stream) {
    const DeviceFunction *function = function_find(caller, name);
    if (!function)
        return STATUS_BAD_FUNCTION;
    KernelCall call = {.function = name,
                       .grid = {width, height, 1},
                       .block = function->next_block,
                       .shared_bytes = function->next_shared_bytes,
                       .packed = function->next_parameters.items,
                       .packed_bytes = function->next_parameters.count};
    return launch(caller, call, stream, false);
}
