// Graphs of operations, and the executables that are made from them.
#pragma once

#include "sim/driver/operation.h"

// With CUDA's numbers and layout. An edge that is all zeros waits for the end of its node.
enum { PORT_END, PORT_TRIGGER, PORT_LAUNCHED };
enum { EDGE_PLAIN, EDGE_PROGRAMMATIC };
typedef struct {
    uint8_t from_port, to_port, type, reserved[5];
} Edge;

// Nodes with an edge from each. They are two arrays because programs are given pointers to them.
typedef struct {
    ARRAY(Handle) nodes;
    ARRAY(Edge) edges;
} Dependencies;

// The same, borrowed. `edges` is NULL if all are plain.
typedef struct {
    const Handle *nodes;
    const Edge *edges;
    size_t count;
} NodeList;

typedef struct {
    Object object;
    Graph *graph;
    size_t position;
    Handle original; // of which it is a copy, or NULL
    Operation operation;
    Dependencies after;
    bool is_disabled;
    void **arguments; // pointers into a launch's parameters, once the program has asked for them
    size_t argument_count;
    Job *job; // only while its graph is being queued
} Node;

// It owns its nodes, which may be in any order and even form a cycle until it is instantiated.
struct Graph {
    Object object;
    ARRAY(Node *) nodes;
    ARRAY(Object *) held; // references to user objects and conditions, one for each count
    bool is_embedded;     // in a node, which the program must destroy instead
    AddressTable copies;  // its nodes, by the handles of their originals
    ARRAY(Node *) order;  // in an executable: each node after those that it depends on
};

// A private copy of a graph. Launching it copies the nodes' commands into a queue, so it can be
// changed at once. Only conditional nodes read it later, so a change to a graph that has them
// replaces the copy if a launch is unfinished.
typedef struct {
    Object object;
    Graph *graph;
    uint64_t flags;
    bool has_conditionals;
    Job *last_launch;
} Executable;

// A word of device memory, which kernels set and a conditional node reads.
typedef struct {
    Object object;
    uint64_t address;
    uint32_t default_value;
    bool has_default, is_used;
    Handle *bodies; // of its node, as the program was given them
} Condition;

// With CUDA's numbers.
enum { GRAPH_FREES_ON_LAUNCH = 1, GRAPH_UPLOADS = 2, GRAPH_ON_DEVICE = 4, GRAPH_NODE_PRIORITY = 8 };
typedef enum {
    UPDATE_DONE,
    UPDATE_TOPOLOGY_CHANGED = 2,
    UPDATE_KIND_CHANGED,
    UPDATE_PARAMETERS_CHANGED = 5,
} UpdateVerdict;
typedef enum {
    INSTANTIATED,
    INSTANTIATION_FAILED,
    INSTANTIATION_HAS_CYCLE,
    INSTANTIATION_HAS_UNUSED_CONDITION = 5,
} InstantiationVerdict;

typedef struct {
    UpdateVerdict verdict;
    Handle node, from_node;
} UpdateResult;

typedef struct {
    Handle node;
    InstantiationVerdict verdict;
} InstantiationResult;

extern const ObjectType graph_type, node_type, executable_type, condition_type;

// graph.c

static inline NodeList list_of(const Dependencies *dependencies) {
    return (NodeList){dependencies->nodes.items, dependencies->edges.items,
                      dependencies->nodes.count};
}

static inline bool is_plain(Edge edge) {
    return !edge.from_port && !edge.type;
}

// False if the node is there already.
bool dependencies_add(Dependencies *dependencies, Handle node, Edge edge);
void dependencies_merge(Dependencies *dependencies, NodeList more);
void dependencies_clear(Dependencies *dependencies);
void dependencies_free(Dependencies *dependencies);

static inline Graph *graph_find(const Caller *caller, Handle handle) {
    return object_find(caller->driver, &graph_type, handle);
}

static inline Node *node_find(const Caller *caller, Handle handle) {
    return object_find(caller->driver, &node_type, handle);
}

// NULL unless the node is of that kind.
Node *node_of_kind(const Caller *caller, Handle handle, NodeKind kind);

Graph *graph_create(Driver *driver);
Graph *graph_copy(Driver *driver, const Graph *graph);
Status graph_destroy(Caller *caller, Handle handle);

Status check_node_list(const Driver *driver, const Graph *graph, NodeList list);
// The list must have been checked.
Node *graph_append(Driver *driver, Graph *graph, Operation operation, NodeList after);
Status graph_add(Caller *caller, Handle *node, Handle handle, NodeList after, Operation operation);
Status graph_remove(Caller *caller, Handle handle);
// Adds or removes an edge from each node of `from` to the one in the same place of `to`.
Status graph_link(Caller *caller, Handle handle, NodeList from, const Handle *to, bool adds);
// Sets the flag at the position of each of the nodes, and of all that lead to them.
void mark_ancestors(const Driver *driver, const Dependencies *nodes, bool *flags);

void copy_launch_attributes(Operation *operation, const Operation *old);
// Gives the node another operation of its kind. A kernel keeps its launch attributes.
Status node_replace(Caller *caller, Node *node, Operation operation);
// With `moves`, the node takes the graph itself and not a copy.
Operation child_operation(Caller *caller, Handle handle, bool moves);

// graph_queries.c
// With no array, each says in `count` how many there are. With one, it fills `count` places.

Status graph_list_nodes(Caller *caller, Handle handle, Handle *nodes, size_t *count,
                        bool only_roots);
Status graph_list_edges(Caller *caller, Handle handle, Handle *from, Handle *to, Edge *edges,
                        size_t *count);
Status node_list_neighbours(Caller *caller, Handle handle, Handle *nodes, Edge *edges,
                            size_t *count, bool later);
Status node_find_copy(Caller *caller, Handle *copy, Handle original, Handle handle);
Status graph_write_dot(Caller *caller, Handle handle, const char *path);

// executables.c

static inline Executable *executable_find(const Caller *caller, Handle handle) {
    return object_find(caller->driver, &executable_type, handle);
}

// `result` may be NULL.
Status executable_create(Caller *caller, Handle *handle, Handle graph_handle, uint64_t flags,
                         InstantiationResult *result);
Status executable_update(Caller *caller, Handle handle, Handle graph_handle, UpdateResult *result);
// `node` is one of the graph from which the executable was made.
Status executable_replace(Caller *caller, Handle handle, Handle node, Operation operation);
Status executable_enable(Caller *caller, Handle handle, Handle node, bool enables);
Status executable_is_enabled(Caller *caller, Handle handle, Handle node, unsigned *is_enabled);

// graph_launch.c

Status graph_launch(Caller *caller, Handle handle, Handle stream_handle);

// graph_resources.c

Status condition_create(Caller *caller, uint64_t *address, Handle graph_handle,
                        unsigned default_value, unsigned has_default);
// Its bodies are empty. `bodies` is set to an array of their handles, which lasts as long as they.
Operation conditional_operation(Caller *caller, Handle graph_handle, uint64_t address,
                                ConditionKind kind, unsigned size, Handle **bodies);

// A user object calls its destructor, on another thread, when its last reference is released.
Status user_object_create(Caller *caller, Handle *handle, HostCall destructor, unsigned count);
Status user_object_retain(Caller *caller, Handle handle, unsigned count);
Status user_object_release(Caller *caller, Handle handle, unsigned count);
Status graph_retain_user_object(Caller *caller, Handle graph_handle, Handle handle, unsigned count,
                                bool moves);
Status graph_release_user_object(Caller *caller, Handle graph_handle, Handle handle,
                                 unsigned count);
