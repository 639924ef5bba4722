// Building a graph.
#include "sim/driver/launches.h"
#include "sim/driver/streams.h"

#include <string.h>

static size_t place_of(const Dependencies *dependencies, Handle node) {
    size_t place = 0;
    while (place < dependencies->nodes.count && dependencies->nodes.items[place] != node)
        place++;
    return place;
}

bool dependencies_add(Dependencies *dependencies, Handle node, Edge edge) {
    if (place_of(dependencies, node) < dependencies->nodes.count)
        return false;
    ARRAY_PUSH(&dependencies->nodes, node);
    ARRAY_PUSH(&dependencies->edges, edge);
    return true;
}

static bool dependencies_remove(Dependencies *dependencies, Handle node) {
    size_t place = place_of(dependencies, node);
    if (place == dependencies->nodes.count)
        return false;
    dependencies->edges.count = --dependencies->nodes.count;
    for (; place < dependencies->nodes.count; place++) {
        dependencies->nodes.items[place] = dependencies->nodes.items[place + 1];
        dependencies->edges.items[place] = dependencies->edges.items[place + 1];
    }
    return true;
}

static Edge edge_at(NodeList list, size_t place) {
    return list.edges ? list.edges[place] : (Edge){0};
}

void dependencies_merge(Dependencies *dependencies, NodeList more) {
    for (size_t i = 0; i < more.count; i++)
        dependencies_add(dependencies, more.nodes[i], edge_at(more, i));
}

void dependencies_clear(Dependencies *dependencies) {
    dependencies->nodes.count = dependencies->edges.count = 0;
}

void dependencies_free(Dependencies *dependencies) {
    free(dependencies->nodes.items);
    free(dependencies->edges.items);
}

static void destroy_node(Driver *driver, Object *object) {
    Node *node = (Node *)object;
    operation_drop(driver, &node->operation, STATUS_OK);
    dependencies_free(&node->after);
    free(node->arguments);
}

static void destroy_graph(Driver *driver, Object *object) {
    Graph *graph = (Graph *)object;
    ARRAY_FOR_EACH(Node *const, node, &graph->nodes)
        object_close(driver, *node);
    ARRAY_FOR_EACH(Object *const, held, &graph->held)
        object_release(driver, *held);
    address_table_free(&graph->copies);
    free(graph->nodes.items);
    free(graph->held.items);
    free(graph->order.items);
}

const ObjectType node_type = {sizeof(Node), destroy_node};
const ObjectType graph_type = {sizeof(Graph), destroy_graph};

Node *node_of_kind(const Caller *caller, Handle handle, NodeKind kind) {
    Node *node = node_find(caller, handle);
    return node && node->operation.kind == kind ? node : NULL;
}

Graph *graph_create(Driver *driver) {
    return object_create(driver, &graph_type, NULL);
}

Graph *graph_copy(Driver *driver, const Graph *graph) {
    Graph *copy = graph_create(driver);
    ARRAY_FOR_EACH(Node *const, node, &graph->nodes) {
        Node *twin =
            graph_append(driver, copy, operation_copy(driver, &(*node)->operation), (NodeList){0});
        twin->original = (*node)->object.handle;
        twin->is_disabled = (*node)->is_disabled;
        address_table_put(&copy->copies, address_of(twin->original), twin);
    }
    ARRAY_FOR_EACH(Node *const, node, &graph->nodes) {
        const Dependencies *after = &(*node)->after;
        Dependencies *own = &copy->nodes.items[(*node)->position]->after;
        for (size_t i = 0; i < after->nodes.count; i++) {
            const Node *earlier = object_find(driver, &node_type, after->nodes.items[i]);
            ARRAY_PUSH(&own->nodes, copy->nodes.items[earlier->position]->object.handle);
            ARRAY_PUSH(&own->edges, after->edges.items[i]);
        }
    }
    ARRAY_FOR_EACH(Object *const, held, &graph->held)
        ARRAY_PUSH(&copy->held, object_retain(*held));
    return copy;
}

Status graph_destroy(Caller *caller, Handle handle) {
    Graph *graph = graph_find(caller, handle);
    if (!graph || graph->is_embedded)
        return STATUS_BAD_VALUE;
    return ok_if(!is_being_captured(caller->driver, graph) && object_close(caller->driver, graph),
                 STATUS_BAD_STATE);
}

static bool edge_is_sound(Edge edge, const Node *from) {
    static const uint8_t zeros[sizeof edge.reserved];
    return !edge.to_port && !memcmp(edge.reserved, zeros, sizeof zeros) &&
           edge.from_port <= PORT_LAUNCHED && edge.type <= EDGE_PROGRAMMATIC &&
           (is_plain(edge) || from->operation.kind == NODE_KERNEL);
}

Status check_node_list(const Driver *driver, const Graph *graph, NodeList list) {
    for (size_t i = 0; i < list.count; i++) {
        const Node *node = list.nodes ? object_find(driver, &node_type, list.nodes[i]) : NULL;
        if (!node || node->graph != graph || !edge_is_sound(edge_at(list, i), node))
            return STATUS_BAD_VALUE;
    }
    return STATUS_OK;
}

Node *graph_append(Driver *driver, Graph *graph, Operation operation, NodeList after) {
    Node *node = object_create(driver, &node_type, NULL);
    node->graph = graph;
    node->position = graph->nodes.count;
    node->operation = operation;
    dependencies_merge(&node->after, after);
    ARRAY_PUSH(&graph->nodes, node);
    return node;
}

Status graph_add(Caller *caller, Handle *node, Handle handle, NodeList after, Operation operation) {
    Driver *driver = caller->driver;
    Graph *graph = graph_find(caller, handle);
    Status status = operation.status;
    if (!status)
        status = graph && node ? check_node_list(driver, graph, after) : STATUS_BAD_VALUE;
    if (status)
        return operation_drop(driver, &operation, status);
    *node = graph_append(driver, graph, operation, after)->object.handle;
    return STATUS_OK;
}

Status graph_remove(Caller *caller, Handle handle) {
    Node *node = node_find(caller, handle);
    if (!node)
        return STATUS_BAD_VALUE;
    Graph *graph = node->graph;
    size_t kept = 0;
    ARRAY_FOR_EACH(Node *const, other, &graph->nodes) {
        dependencies_remove(&(*other)->after, handle);
        (*other)->position = kept;
        if (*other != node)
            graph->nodes.items[kept++] = *other;
    }
    graph->nodes.count = kept;
    address_table_remove(&graph->copies, address_of(node->original));
    object_close(caller->driver, node);
    return STATUS_OK;
}

Status graph_link(Caller *caller, Handle handle, NodeList from, const Handle *to, bool adds) {
    const Graph *graph = graph_find(caller, handle);
    TRY(graph ? check_node_list(caller->driver, graph, from) : STATUS_BAD_VALUE);
    TRY(check_node_list(caller->driver, graph, (NodeList){to, NULL, from.count}));
    for (size_t i = 0; i < from.count; i++) {
        Node *later = node_find(caller, to[i]);
        Edge edge = edge_at(from, i);
        bool is_sound =
            from.nodes[i] != to[i] && (!edge.type || later->operation.kind == NODE_KERNEL);
        if (adds ? !is_sound || !dependencies_add(&later->after, from.nodes[i], edge)
                 : !dependencies_remove(&later->after, from.nodes[i]))
            return STATUS_BAD_VALUE;
    }
    return STATUS_OK;
}

void mark_ancestors(const Driver *driver, const Dependencies *nodes, bool *flags) {
    ARRAY(const Dependencies *) pending = {0};
    ARRAY_PUSH(&pending, nodes);
    while (pending.count) {
        const Dependencies *next = pending.items[--pending.count];
        ARRAY_FOR_EACH(const Handle, handle, &next->nodes) {
            const Node *node = object_find(driver, &node_type, *handle);
            if (!node || flags[node->position])
                continue;
            flags[node->position] = true;
            ARRAY_PUSH(&pending, &node->after);
        }
    }
    free(pending.items);
}

void copy_launch_attributes(Operation *operation, const Operation *old) {
    operation->command.cooperative = old->command.cooperative;
    operation->command.programmatic = old->command.programmatic;
    operation->command.priority = old->command.priority;
    operation->names_priority = old->names_priority;
    operation->names_cluster = old->names_cluster;
    if (old->names_cluster)
        operation->command.cluster = old->command.cluster;
    hints_assign(&operation->hints, &old->hints);
    operation->command.hints.window = old->command.hints.window;
    operation->command.hints.set_aside = old->command.hints.set_aside;
}

// Programs go on using the pointers to a node's arguments after they have changed the node.
static void keep_arguments_in_place(Command *command, Command *old) {
    if (command->kernel != old->kernel || !command->data_bytes ||
        command->data_bytes != old->data_bytes)
        return;
    uint8_t *fresh = command->data;
    command->data = memcpy(old->data, fresh, command->data_bytes);
    old->data = fresh;
}

Status node_replace(Caller *caller, Node *node, Operation operation) {
    if (operation.status || !node || node->operation.kind != operation.kind)
        return operation_drop(caller->driver, &operation,
                              operation.status ? operation.status : STATUS_BAD_VALUE);
    if (operation.kind == NODE_KERNEL)
        copy_launch_attributes(&operation, &node->operation);
    // A graph is checked when it is instantiated, and an executable's has its order by then.
    Status status = operation.kind == NODE_KERNEL && node->graph->order.count
                        ? check_residency(caller, &operation, NULL)
                        : STATUS_OK;
    if (status)
        return operation_drop(caller->driver, &operation, status);
    if (operation.kind == NODE_KERNEL)
        keep_arguments_in_place(&operation.command, &node->operation.command);
    operation_drop(caller->driver, &node->operation, STATUS_OK);
    node->operation = operation;
    return STATUS_OK;
}

Operation child_operation(Caller *caller, Handle handle, bool moves) {
    Graph *graph = graph_find(caller, handle);
    if (!graph || (moves && graph->is_embedded))
        return failed_operation(STATUS_BAD_VALUE);
    Operation operation = mark_operation(NODE_CHILD, NULL);
    ARRAY_PUSH(&operation.bodies, moves ? graph : graph_copy(caller->driver, graph));
    operation.bodies.items[0]->is_embedded = true;
    return operation;
}
