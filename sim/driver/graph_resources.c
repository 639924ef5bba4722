// What a graph holds besides its nodes: conditions and user objects.
#include "sim/driver/graphs.h"

static void release_word(Driver *driver, void *address) {
    device_release(driver->device.memory, address_of(address));
}

static void destroy_condition(Driver *driver, Object *object) {
    Condition *condition = (Condition *)object;
    defer(driver, NULL, release_word, host_pointer(condition->address));
    free(condition->bodies);
}

const ObjectType condition_type = {sizeof(Condition), destroy_condition};

Status condition_create(Caller *caller, uint64_t *address, Handle graph_handle,
                        unsigned default_value, unsigned has_default) {
    Driver *driver = caller->driver;
    Graph *graph = graph_find(caller, graph_handle);
    if (!address || !graph || has_default > 1)
        return STATUS_BAD_VALUE;
    *address = device_allocate(driver->device.memory, sizeof(uint32_t), MEMORY_INTERNAL);
    if (!*address)
        return STATUS_OUT_OF_MEMORY;
    Condition *condition = object_create(driver, &condition_type, NULL);
    condition->address = *address;
    condition->default_value = default_value;
    condition->has_default = has_default;
    ARRAY_PUSH(&graph->held, object_retain(condition));
    object_close(driver, condition);
    return STATUS_OK;
}

// A node may use a condition of any graph that holds it, so all of them are searched.
static Condition *condition_at(const Driver *driver, const Graph *graph, uint64_t address) {
    ARRAY_FOR_EACH(Object *const, held, &graph->held) {
        if ((*held)->type == &condition_type && ((Condition *)*held)->address == address)
            return (Condition *)*held;
    }
    for (size_t i = 0; graph->is_embedded && i < driver->objects.slots.count; i++) {
        Object *object = driver->objects.slots.items[i].object;
        if (object && object->type == &condition_type && ((Condition *)object)->address == address)
            return (Condition *)object;
    }
    return NULL;
}

Operation conditional_operation(Caller *caller, Handle graph_handle, uint64_t address,
                                ConditionKind kind, unsigned size, Handle **bodies) {
    static const unsigned most_bodies[] = {
        [CONDITION_IF] = 2, [CONDITION_WHILE] = 1, [CONDITION_SWITCH] = 1 << 20};
    const Graph *graph = graph_find(caller, graph_handle);
    Condition *condition = graph ? condition_at(caller->driver, graph, address) : NULL;
    if (!condition || condition->is_used || kind > CONDITION_SWITCH || !size ||
        size > most_bodies[kind])
        return failed_operation(STATUS_BAD_VALUE);
    Operation operation = mark_operation(NODE_CONDITIONAL, condition);
    operation.condition = kind;
    condition->is_used = true;
    *bodies = condition->bodies = NEW_ARRAY(Handle, size);
    for (unsigned i = 0; i < size; i++) {
        Graph *body = graph_create(caller->driver);
        body->is_embedded = true;
        condition->bodies[i] = body->object.handle;
        ARRAY_PUSH(&operation.bodies, body);
    }
    return operation;
}

// Its handle works for as long as it has references, whoever holds them.
typedef struct {
    Object object;
    HostCall destructor;
    uint64_t programs_references;
} UserObject;

static void destroy_user_object(Driver *driver, Object *object) {
    Device *device = &driver->device;
    job_release(device_enqueue(device, device->host_queue,
                               device_host_call(device, ((UserObject *)object)->destructor), NULL,
                               0));
}

static const ObjectType user_object_type = {sizeof(UserObject), destroy_user_object};

static UserObject *find_user_object(const Caller *caller, Handle handle, unsigned count) {
    return count && count <= INT32_MAX ? object_find(caller->driver, &user_object_type, handle)
                                       : NULL;
}

Status user_object_create(Caller *caller, Handle *handle, HostCall destructor, unsigned count) {
    if (!handle || !destructor.function || !count || count > INT32_MAX)
        return STATUS_BAD_VALUE;
    UserObject *user = object_create(caller->driver, &user_object_type, NULL);
    user->destructor = destructor;
    user->object.references = user->programs_references = count;
    *handle = user->object.handle;
    return STATUS_OK;
}

Status user_object_retain(Caller *caller, Handle handle, unsigned count) {
    UserObject *user = find_user_object(caller, handle, count);
    if (!user)
        return STATUS_BAD_VALUE;
    user->object.references += count;
    user->programs_references += count;
    return STATUS_OK;
}

Status user_object_release(Caller *caller, Handle handle, unsigned count) {
    UserObject *user = find_user_object(caller, handle, count);
    if (!user || count > user->programs_references)
        return STATUS_BAD_VALUE;
    user->programs_references -= count;
    user->object.references -= count - 1;
    object_release(caller->driver, user);
    return STATUS_OK;
}

Status graph_retain_user_object(Caller *caller, Handle graph_handle, Handle handle, unsigned count,
                                bool moves) {
    Graph *graph = graph_find(caller, graph_handle);
    UserObject *user = find_user_object(caller, handle, count);
    if (!graph || !user || (moves && count > user->programs_references))
        return STATUS_BAD_VALUE;
    for (unsigned i = 0; i < count; i++)
        ARRAY_PUSH(&graph->held, object_retain(user));
    return moves ? user_object_release(caller, handle, count) : STATUS_OK;
}

Status graph_release_user_object(Caller *caller, Handle graph_handle, Handle handle,
                                 unsigned count) {
    Graph *graph = graph_find(caller, graph_handle);
    Object *user = (Object *)find_user_object(caller, handle, count);
    if (!graph || !user)
        return STATUS_BAD_VALUE;
    for (size_t i = graph->held.count; count && i-- > 0;) {
        if (graph->held.items[i] != user)
            continue;
        graph->held.items[i] = graph->held.items[--graph->held.count];
        object_release(caller->driver, user);
        count--;
    }
    return ok_if(!count, STATUS_BAD_VALUE);
}
