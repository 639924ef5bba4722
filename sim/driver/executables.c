// Instantiating a graph, and changing the result.
#include "sim/driver/launches.h"
#include "sim/driver/streams.h"

static void close_graph(Driver *driver, void *graph) {
    object_close(driver, graph);
}

// An unfinished launch may yet read the graph, or use what it holds.
static void retire_graph(Driver *driver, const Executable *executable) {
    if (executable->last_launch)
        defer(driver, executable->last_launch, close_graph, executable->graph);
    else
        close_graph(driver, executable->graph);
}

static void destroy_executable(Driver *driver, Object *object) {
    Executable *executable = (Executable *)object;
    retire_graph(driver, executable);
    job_release(executable->last_launch);
}

const ObjectType executable_type = {sizeof(Executable), destroy_executable};

// A depth-first search with its own stack, since a captured graph can be one very long chain.
static bool sort_nodes(const Driver *driver, Graph *graph) {
    enum { UNSEEN, ENTERED, PLACED };
    uint8_t *states = NEW_ARRAY(uint8_t, graph->nodes.count + 1);
    size_t *followed = NEW_ARRAY(size_t, graph->nodes.count + 1);
    ARRAY(Node *) path = {0};
    bool is_acyclic = true;
    graph->order.count = 0;
    ARRAY_FOR_EACH(Node *const, start, &graph->nodes) {
        if (states[(*start)->position] == UNSEEN)
            ARRAY_PUSH(&path, *start);
        while (path.count) {
            Node *node = path.items[path.count - 1];
            size_t *next = &followed[node->position];
            states[node->position] = *next < node->after.nodes.count ? ENTERED : PLACED;
            if (states[node->position] == PLACED) {
                ARRAY_PUSH(&graph->order, path.items[--path.count]);
                continue;
            }
            Node *earlier = object_find(driver, &node_type, node->after.nodes.items[(*next)++]);
            is_acyclic &= states[earlier->position] != ENTERED;
            if (states[earlier->position] == UNSEEN)
                ARRAY_PUSH(&path, earlier);
        }
    }
    free(path.items);
    free(followed);
    free(states);
    return is_acyclic;
}

// Makes a copy ready to be launched.
static Status prepare(Caller *caller, Graph *graph, InstantiationResult *result,
                      bool *has_conditionals) {
    result->verdict = INSTANTIATION_HAS_CYCLE;
    TRY(ok_if(sort_nodes(caller->driver, graph), STATUS_BAD_VALUE));
    result->verdict = INSTANTIATION_HAS_UNUSED_CONDITION;
    ARRAY_FOR_EACH(Object *const, held, &graph->held) {
        if ((*held)->type == &condition_type && !((const Condition *)*held)->is_used)
            return STATUS_BAD_VALUE;
    }
    ARRAY_FOR_EACH(Node *const, node, &graph->nodes) {
        Operation *operation = &(*node)->operation;
        *result = (InstantiationResult){(*node)->original, INSTANTIATION_FAILED};
        *has_conditionals |= operation->kind == NODE_CONDITIONAL;
        if (operation->kind == NODE_KERNEL)
            TRY(check_residency(caller, operation, NULL));
        ARRAY_FOR_EACH(Graph *const, body, &operation->bodies)
            TRY(prepare(caller, *body, result, has_conditionals));
    }
    *result = (InstantiationResult){0};
    return STATUS_OK;
}

static Status prepared_copy(Caller *caller, const Graph *graph, Graph **copy,
                            InstantiationResult *result, bool *has_conditionals) {
    *copy = graph_copy(caller->driver, graph);
    Status status = prepare(caller, *copy, result, has_conditionals);
    if (status)
        close_graph(caller->driver, *copy);
    return status;
}

Status executable_create(Caller *caller, Handle *handle, Handle graph_handle, uint64_t flags,
                         InstantiationResult *result) {
    InstantiationResult unwanted;
    result = result ? result : &unwanted;
    *result = (InstantiationResult){NULL, INSTANTIATION_FAILED};
    const Graph *graph = graph_find(caller, graph_handle);
    if (!handle || !graph || flags >= 2 * GRAPH_NODE_PRIORITY)
        return STATUS_BAD_VALUE;
    if (flags & GRAPH_ON_DEVICE)
        return not_supported(caller, "a graph that the device launches");
    Context *context = NULL;
    Graph *copy = NULL;
    bool has_conditionals = false;
    TRY(context_for_resources(caller, &context));
    TRY(prepared_copy(caller, graph, &copy, result, &has_conditionals));
    Executable *executable = object_create(caller->driver, &executable_type, context);
    executable->graph = copy;
    executable->flags = flags & ~(uint64_t)GRAPH_UPLOADS;
    executable->has_conditionals = has_conditionals;
    *handle = executable->object.handle;
    return STATUS_OK;
}

static UpdateResult compare_graphs(const Caller *caller, const Graph *old, const Graph *fresh);

static UpdateResult compare_nodes(const Caller *caller, const Node *old, const Node *fresh) {
    const Operation *before = &old->operation;
    const Operation *after = &fresh->operation;
    if (before->kind != after->kind)
        return (UpdateResult){UPDATE_KIND_CHANGED, fresh->object.handle, NULL};
    UpdateResult changed = {UPDATE_TOPOLOGY_CHANGED, fresh->object.handle, NULL};
    if (old->after.nodes.count != fresh->after.nodes.count ||
        before->bodies.count != after->bodies.count)
        return changed;
    for (size_t i = 0; i < fresh->after.nodes.count; i++) {
        changed.from_node = fresh->after.nodes.items[i];
        if (node_find(caller, old->after.nodes.items[i])->position !=
            node_find(caller, changed.from_node)->position)
            return changed;
    }
    if (before->condition != after->condition ||
        (after->kind == NODE_COPY && before->command.kind != after->command.kind))
        return (UpdateResult){UPDATE_PARAMETERS_CHANGED, fresh->object.handle, NULL};
    UpdateResult result = {0};
    for (size_t i = 0; !result.verdict && i < after->bodies.count; i++)
        result = compare_graphs(caller, before->bodies.items[i], after->bodies.items[i]);
    return result;
}

// Nodes are paired in the order that they were made.
static UpdateResult compare_graphs(const Caller *caller, const Graph *old, const Graph *fresh) {
    UpdateResult result = {0};
    if (old->nodes.count != fresh->nodes.count)
        result.verdict = UPDATE_TOPOLOGY_CHANGED;
    for (size_t i = 0; !result.verdict && i < fresh->nodes.count; i++)
        result = compare_nodes(caller, old->nodes.items[i], fresh->nodes.items[i]);
    return result;
}

// The program goes on naming nodes by the graph that it instantiated.
static void inherit_names(Graph *fresh, const Graph *old) {
    address_table_free(&fresh->copies);
    for (size_t i = 0; i < fresh->nodes.count; i++) {
        Node *node = fresh->nodes.items[i];
        const Node *before = old->nodes.items[i];
        node->original = before->original;
        node->is_disabled = before->is_disabled;
        address_table_put(&fresh->copies, address_of(node->original), node);
        for (size_t j = 0; j < node->operation.bodies.count; j++)
            inherit_names(node->operation.bodies.items[j], before->operation.bodies.items[j]);
    }
}

static Status adopt(Caller *caller, Executable *executable, const Graph *graph) {
    Graph *copy = NULL;
    TRY(prepared_copy(caller, graph, &copy, &(InstantiationResult){0},
                      &executable->has_conditionals));
    inherit_names(copy, executable->graph);
    retire_graph(caller->driver, executable);
    executable->graph = copy;
    return STATUS_OK;
}

Status executable_update(Caller *caller, Handle handle, Handle graph_handle, UpdateResult *result) {
    Executable *executable = executable_find(caller, handle);
    const Graph *graph = graph_find(caller, graph_handle);
    if (!executable || !graph || !result)
        return STATUS_BAD_VALUE;
    *result = compare_graphs(caller, executable->graph, graph);
    if (!result->verdict && adopt(caller, executable, graph))
        result->verdict = UPDATE_PARAMETERS_CHANGED;
    return ok_if(!result->verdict, STATUS_UPDATE_FAILED);
}

static Node *copy_within(const Graph *graph, Handle original) {
    Node *found = address_table_get(&graph->copies, address_of(original));
    for (size_t i = 0; !found && i < graph->nodes.count; i++) {
        const Operation *operation = &graph->nodes.items[i]->operation;
        for (size_t j = 0; !found && j < operation->bodies.count; j++)
            found = copy_within(operation->bodies.items[j], original);
    }
    return found;
}

static Node *node_to_change(Caller *caller, Handle handle, Handle original) {
    Executable *executable = executable_find(caller, handle);
    if (!executable)
        return NULL;
    if (executable->has_conditionals && executable->last_launch &&
        !job_is_done(executable->last_launch) && adopt(caller, executable, executable->graph))
        return NULL;
    return copy_within(executable->graph, original);
}

static Status check_replacement(Caller *caller, const Node *node, Operation *operation) {
    TRY(operation->status);
    if (!node || node->operation.kind != operation->kind)
        return STATUS_BAD_VALUE;
    if (operation->kind != NODE_CHILD)
        return STATUS_OK;
    const Graph *old = node->operation.bodies.items[0];
    Graph *fresh = operation->bodies.items[0];
    TRY(ok_if(!compare_graphs(caller, old, fresh).verdict, STATUS_BAD_VALUE));
    inherit_names(fresh, old);
    return prepare(caller, fresh, &(InstantiationResult){0}, &(bool){false});
}

Status executable_replace(Caller *caller, Handle handle, Handle node, Operation operation) {
    Node *copy = node_to_change(caller, handle, node);
    operation.status = check_replacement(caller, copy, &operation);
    return node_replace(caller, copy, operation);
}

static bool can_be_disabled(const Node *node) {
    return node && node->operation.kind <= NODE_FILL;
}

Status executable_enable(Caller *caller, Handle handle, Handle node, bool enables) {
    Node *copy = node_to_change(caller, handle, node);
    if (!can_be_disabled(copy))
        return STATUS_BAD_VALUE;
    copy->is_disabled = !enables;
    return STATUS_OK;
}

Status executable_is_enabled(Caller *caller, Handle handle, Handle node, unsigned *is_enabled) {
    const Executable *executable = executable_find(caller, handle);
    const Node *copy = executable ? copy_within(executable->graph, node) : NULL;
    return can_be_disabled(copy) ? ANSWER(is_enabled, !copy->is_disabled) : STATUS_BAD_VALUE;
}
