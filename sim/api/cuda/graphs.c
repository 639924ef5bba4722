#include "sim/api/cuda/graphs.h"

#include "sim/driver/streams.h"

Operation kernel_node(Caller *caller, const KernelParameters *given) {
    return MADE_FROM(given, kernel_operation(caller, kernel_call(given->function, given->grid,
                                                                 given->block, given->shared_bytes,
                                                                 given->arguments, given->extra)));
}

Operation driver_kernel_node(Caller *caller, const DriverKernelParameters *given) {
    if (!given)
        return failed_operation(STATUS_BAD_VALUE);
    KernelParameters launch = given->launch;
    launch.function = launch.function ? launch.function : given->kernel;
    return kernel_node(caller, &launch);
}

Status get_kernel_node(Caller *caller, Handle handle, KernelParameters *answer) {
    Node *node = node_of_kind(caller, handle, NODE_KERNEL);
    if (!node)
        return STATUS_BAD_VALUE;
    const Command *command = &node->operation.command;
    const Kernel *kernel = command->kernel;
    if (node->argument_count < kernel->parameter_count) {
        free(node->arguments);
        node->argument_count = kernel->parameter_count;
        node->arguments = NEW_ARRAY(void *, node->argument_count);
    }
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        node->arguments[i] = command->data + kernel->parameters[i].offset;
    // The answer is in the units of a launch, so that it can be given back.
    Dim3 unit = kernel->blocks_are_clusters ? kernel->cluster : (Dim3){1, 1, 1};
    Dim3 grid = {command->grid.x / unit.x, command->grid.y / unit.y, command->grid.z / unit.z};
    return ANSWER(answer, (KernelParameters){node->operation.function->alias, grid, command->block,
                                             command->dynamic_shared_bytes, node->arguments, NULL});
}

Status get_driver_kernel_node(Caller *caller, Handle handle, DriverKernelParameters *answer) {
    TRY(GIVEN(answer, get_kernel_node(caller, handle, &answer->launch)));
    answer->kernel = answer->launch.function;
    answer->context = context_current(caller);
    return STATUS_OK;
}

Status get_fill_node(Caller *caller, Handle handle, Fill *answer) {
    const Node *node = node_of_kind(caller, handle, NODE_FILL);
    if (!node)
        return STATUS_BAD_VALUE;
    const Command *command = &node->operation.command;
    unsigned unit = command->pattern_bytes ? command->pattern_bytes : 1;
    return ANSWER(answer, (Fill){command->to.address, command->to.pitch, command->pattern, unit,
                                 command->extent.width / unit, command->extent.height});
}

Operation *operation_of(const Caller *caller, Handle handle, NodeKind kind) {
    Node *node = node_of_kind(caller, handle, kind);
    return node ? &node->operation : NULL;
}

Operation allocation_node(Caller *caller, AllocationParameters *given) {
    MemoryKind kind = MEMORY_DEVICE;
    Status status = GIVEN(given, kind_of_pool(&given->pool.location, given->pool.type, &kind));
    return status ? failed_operation(status)
                  : allocation_operation(caller, &given->address, given->bytes, kind);
}

Status get_allocation_node(Caller *caller, Handle handle, AllocationParameters *answer) {
    const Operation *operation = operation_of(caller, handle, NODE_ALLOCATE);
    if (!operation)
        return STATUS_BAD_VALUE;
    const Block *block = (const Block *)operation->uses;
    PoolProperties pool = {.type = block->kind == MEMORY_MANAGED ? 2 : 1,
                           .location.type =
                               block->kind == MEMORY_PINNED ? LOCATION_HOST : LOCATION_DEVICE};
    return ANSWER(answer, (AllocationParameters){pool, NULL, 0, block->bytes, block->address});
}

Status get_free_node(Caller *caller, Handle handle, uint64_t *address) {
    const Operation *operation = operation_of(caller, handle, NODE_FREE);
    return GIVEN(operation, ANSWER(address, ((const Block *)operation->uses)->address));
}

Operation batch_node(Caller *caller, const BatchParameters *given) {
    return MADE_FROM(given, memory_operations(caller, given->steps, given->count));
}

Status get_batch_node(Caller *caller, Handle handle, BatchParameters *answer) {
    const Operation *operation = operation_of(caller, handle, NODE_MEMORY_OPERATIONS);
    TRY(GIVEN(operation, ANSWER(answer, (BatchParameters){.context = context_current(caller)})));
    answer->steps = memory_operations_of(&operation->command, &answer->count);
    return STATUS_OK;
}

Operation any_node(Caller *caller, NodeParameters *given, Handle graph) {
    enum { SIGNAL_SEMAPHORES = 8, WAIT_FOR_SEMAPHORES };
    bool is_driver = api_of(caller) == API_DRIVER;
    if (!given || (!graph && (given->kind == NODE_ALLOCATE || given->kind == NODE_FREE)))
        return failed_operation(STATUS_BAD_VALUE);
    switch ((int)given->kind) {
    case NODE_KERNEL:
        return is_driver ? driver_kernel_node(caller, &given->of.kernel)
                         : kernel_node(caller, &given->of.kernel.launch);
    case NODE_COPY:
        return is_driver ? driver_copy(caller, &given->of.copy.as.driver, CUDA_TYPES)
                         : runtime_copy(caller, &given->of.copy.as.runtime);
    case NODE_FILL:
        return fill_operation(caller, given->of.fill);
    case NODE_HOST:
        return host_operation(caller, &given->of.host);
    case NODE_CHILD:
        return child_operation(caller, given->of.child.graph,
                               graph && graph != given->of.child.graph &&
                                   given->of.child.moves == 1);
    case NODE_EMPTY:
        return mark_operation(NODE_EMPTY, NULL);
    case NODE_WAIT_FOR_EVENT:
    case NODE_RECORD_EVENT:
        return event_operation(caller, given->kind, given->of.event);
    case NODE_ALLOCATE:
        return allocation_node(caller, &given->of.allocation);
    case NODE_FREE:
        return free_operation(caller, given->of.freed);
    case NODE_MEMORY_OPERATIONS:
        return batch_node(caller, &given->of.batch);
    case NODE_CONDITIONAL:
        return conditional_operation(caller, graph, given->of.conditional.handle,
                                     given->of.conditional.kind, given->of.conditional.size,
                                     &given->of.conditional.bodies);
    case SIGNAL_SEMAPHORES:
    case WAIT_FOR_SEMAPHORES:
        return failed_operation(not_supported(caller, "a node for external semaphores"));
    default:
        return failed_operation(STATUS_BAD_VALUE);
    }
}

Status copy_node_attributes(Caller *caller, Handle to_handle, Handle from_handle) {
    Operation *to = operation_of(caller, to_handle, NODE_KERNEL);
    const Operation *from = operation_of(caller, from_handle, NODE_KERNEL);
    if (to && from)
        copy_launch_attributes(to, from);
    return ok_if(to && from, STATUS_BAD_VALUE);
}

Status instantiate_with_log(Caller *caller, Handle *executable, Handle graph, Handle *failed_node,
                            char *log, size_t log_bytes) {
    InstantiationResult result;
    Status status = executable_create(caller, executable, graph, 0, &result);
    OFFER(failed_node, result.node);
    OFFER(log_bytes ? log : NULL, '\0');
    return status;
}

Status update_in_parts(Caller *caller, Handle executable, Handle graph, Handle *failed_node,
                       int *verdict) {
    UpdateResult result = {0};
    Status status = executable_update(caller, executable, graph, verdict ? &result : NULL);
    OFFER(failed_node, result.node);
    OFFER(verdict, (int)result.verdict);
    return status;
}
