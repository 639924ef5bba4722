#include "sim/driver/graphs.h"

Operation host_operation(Caller *caller, const HostCall *call) {
    if (!call || !call->function)
        return failed_operation(STATUS_BAD_VALUE);
    return (Operation){.kind = NODE_HOST,
                       .command = device_host_call(&caller->driver->device, *call)};
}

Operation operation_copy(Driver *driver, const Operation *operation) {
    Operation copy = *operation;
    copy.command = command_copy(&operation->command);
    copy.uses = object_retain(operation->uses);
    copy.hints = (Hints){0};
    hints_assign(&copy.hints, &operation->hints);
    copy.bodies.items = NULL;
    copy.bodies.count = copy.bodies.capacity = 0;
    ARRAY_FOR_EACH(Graph *const, body, &operation->bodies) {
        ARRAY_PUSH(&copy.bodies, graph_copy(driver, *body));
        copy.bodies.items[copy.bodies.count - 1]->is_embedded = true;
    }
    return copy;
}

Status operation_drop(Driver *driver, Operation *operation, Status status) {
    command_free(&operation->command);
    object_release(driver, operation->uses);
    ARRAY_FOR_EACH(Graph *const, body, &operation->bodies)
        object_close(driver, *body);
    free(operation->bodies.items);
    free(operation->hints.items);
    return status;
}

Hint *hint_named(Hints *hints, int id) {
    ARRAY_FOR_EACH(Hint, hint, hints) {
        if (hint->id == id)
            return hint;
    }
    ARRAY_PUSH(hints, (Hint){.id = id});
    return &hints->items[hints->count - 1];
}

void hints_assign(Hints *to, const Hints *from) {
    if (to == from)
        return;
    to->count = 0;
    ARRAY_FOR_EACH(const Hint, hint, from)
        ARRAY_PUSH(to, *hint);
}
