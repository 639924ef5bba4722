#include "sim/api/hip/calls.h"

#include "sim/driver/streams.h"

enum { HIP_NODE_MEMORY_OPERATIONS = 14 };

Operation hip_kernel_node(Caller *caller, const HipKernelParameters *of) {
    return MADE_FROM(
        of, kernel_node(caller, &(KernelParameters){of->function, of->grid, of->block,
                                                    of->shared_bytes, of->arguments, of->extra}));
}

Status get_hip_kernel_node(Caller *caller, Handle node, HipKernelParameters *answer) {
    KernelParameters of;
    TRY(get_kernel_node(caller, node, &of));
    return ANSWER(answer, (HipKernelParameters){of.block, NULL, of.function, of.grid, of.arguments,
                                                of.shared_bytes});
}

Operation hip_fill_node(Caller *caller, const HipFill *of) {
    return MADE_FROM(of, fill_operation(caller, (Fill){of->address, of->pitch, of->value,
                                                       of->value_bytes, of->width, of->height}));
}

Status get_hip_fill_node(Caller *caller, Handle node, HipFill *answer) {
    Fill of;
    TRY(get_fill_node(caller, node, &of));
    return ANSWER(answer,
                  (HipFill){of.address, of.value_bytes, of.height, of.pitch, of.value, of.width});
}

static DriverEnd end_from_hip(HipCopyEnd of) {
    return (DriverEnd){of.x,         of.y,     of.z, of.level, of.type,  of.on_host,
                       of.on_device, of.array, NULL, of.pitch, of.height};
}

static HipCopyEnd end_for_hip(DriverEnd of) {
    return (HipCopyEnd){of.x,       of.y,         of.z,     of.level, of.type,
                        of.on_host, of.on_device, of.array, of.pitch, of.height};
}

Operation hip_copy(Caller *caller, const HipCopy *copy) {
    return MADE_FROM(copy, driver_copy(caller,
                                       &(DriverCopy){end_from_hip(copy->from),
                                                     end_from_hip(copy->to), copy->extent},
                                       HIP_TYPES));
}

Status get_hip_copy_node(Caller *caller, Handle node, HipCopy *answer) {
    const Operation *operation = operation_of(caller, node, NODE_COPY);
    if (!operation)
        return STATUS_BAD_VALUE;
    DriverCopy copy = copy_for_driver(caller, operation->copy, HIP_TYPES);
    return ANSWER(answer, (HipCopy){end_for_hip(copy.from), end_for_hip(copy.to), copy.extent});
}

Operation any_hip_node(Caller *caller, NodeParameters *given, Handle graph) {
    if (!given || given->kind > NODE_FREE)
        return failed_operation(STATUS_BAD_VALUE);
    const void *own = &given->of;
    return given->kind == NODE_KERNEL  ? hip_kernel_node(caller, own)
           : given->kind == NODE_FILL  ? hip_fill_node(caller, own)
           : given->kind == NODE_CHILD ? child_operation(caller, given->of.child.graph, false)
                                       : any_node(caller, given, graph);
}

Status get_hip_node_type(Caller *caller, Handle handle, int *type, int first) {
    const Node *node = node_find(caller, handle);
    if (!node)
        return STATUS_BAD_VALUE;
    NodeKind kind = node->operation.kind;
    return ANSWER(type,
                  kind == NODE_MEMORY_OPERATIONS ? HIP_NODE_MEMORY_OPERATIONS : first + (int)kind);
}

Status instantiate_for_hip(Caller *caller, Handle *executable, Handle graph,
                           HipInstantiationParameters *parameters) {
    InstantiationResult result;
    TRY(ok_if(parameters, STATUS_BAD_VALUE));
    Status status = executable_create(caller, executable, graph, parameters->flags, &result);
    parameters->failed_node = result.node;
    parameters->verdict = result.verdict;
    return status;
}

Status describe_hip_function(Caller *caller, HipFunctionAttributes *attributes, const void *name) {
    FunctionAttributes of;
    TRY(describe_function(caller, &of, name));
    return ANSWER(attributes, (HipFunctionAttributes){
                                  of.arch, of.caches_in_l1, of.constant_bytes, of.local_bytes,
                                  of.max_dynamic_shared_bytes, of.max_threads, of.registers,
                                  of.preferred_carveout, of.virtual_arch, of.shared_bytes});
}

const char *hip_kernel_name(const void *name) {
    Caller *caller = enter(API_HIP, false);
    const DeviceFunction *function = function_find(caller, name);
    const char *mangled = function ? function->kernel->mangled : NULL;
    leave(caller, ok_if(function, STATUS_BAD_FUNCTION));
    return mangled;
}

Status launch_between(Caller *caller, KernelCall call, Handle stream, Handle start, Handle end) {
    if (start)
        TRY(event_record(caller, start, stream, false));
    TRY(launch(caller, call, stream, false));
    return end ? event_record(caller, end, stream, false) : STATUS_OK;
}

Status launch_threads(Caller *caller, KernelCall call, Handle stream, Handle start, Handle end) {
    Dim3 threads = call.grid;
    Dim3 block = call.block;
    if (!block.x || !block.y || !block.z)
        return STATUS_BAD_SHAPE;
    if (threads.x % block.x || threads.y % block.y || threads.z % block.z)
        return not_supported(caller, "a grid that ends in part of a workgroup");
    call.grid = (Dim3){threads.x / block.x, threads.y / block.y, threads.z / block.z};
    return launch_between(caller, call, stream, start, end);
}

Status create_masked_stream(Caller *caller, Handle *stream, uint32_t words, const uint32_t *mask) {
    if (!words || !mask)
        return STATUS_BAD_VALUE;
    SmSet sms = {0};
    for (uint64_t sm = 0; sm < gpu_of(caller)->sm_count && sm / 32 < words; sm++) {
        if (mask[sm / 32] >> sm % 32 & 1)
            sm_set_add(&sms, sm);
    }
    return stream_create(caller, stream, 0, 0, NULL, &sms);
}

Status get_stream_mask(Caller *caller, Handle handle, uint32_t words, uint32_t *mask) {
    uint64_t count = gpu_of(caller)->sm_count;
    Stream *stream = NULL;
    TRY(GIVEN(mask && words >= divide_up(count, 32), stream_find(caller, handle, &stream)));
    SmSet sms = sm_set_within(&queue_spec(stream->queue)->sms, count);
    for (uint32_t i = 0; i < words; i++)
        mask[i] = i < MAX_SMS / 32 ? (uint32_t)(sms.words[i / 2] >> i % 2 * 32) : 0;
    return STATUS_OK;
}

Status describe_hip_pointer(Caller *caller, HipPointerAttributes *attributes, uint64_t address,
                            bool as_in_5) {
    PointerAttributes of = attributes_of_pointer(caller, address);
    const Block *block = describe_pointer(caller->driver, address).block;
    if (as_in_5 && of.type == POINTER_UNREGISTERED)
        return STATUS_BAD_VALUE;
    return ANSWER(attributes,
                  (HipPointerAttributes){as_in_5 ? of.type == POINTER_DEVICE : (int)of.type,
                                         of.device, of.on_device, of.on_host,
                                         of.type == POINTER_MANAGED, block ? block->flags : 0});
}

Status renumber_memory_type(unsigned count, const unsigned *attributes, void *const *data) {
    enum { MEMORY_TYPE = 2, CUDAS_DEVICE = 2 };
    for (unsigned i = 0; i < count; i++) {
        if (attributes[i] == MEMORY_TYPE)
            *(int *)data[i] = *(int *)data[i] == CUDAS_DEVICE;
    }
    return STATUS_OK;
}

Status check_old_properties(Caller *caller, const OldPhysicalProperties *of) {
    return GIVEN(of, check_physical_properties(
                         caller, &(PhysicalProperties){.type = of->type,
                                                       .handle_types = of->handle_types,
                                                       .location = of->location}));
}

char register_hip_managed(Binary *binary, void **pointer, const char *name) {
    register_symbol(binary, pointer, name, pointer);
    return load_binary_now(API_HIP, binary);
}
