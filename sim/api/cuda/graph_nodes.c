// Building a graph by hand, and changing its nodes.
#include "sim/api/cuda/graphs.h"
#include "sim/api/cuda/launches.h"
#include "sim/api/cuda/transfers.h"

// It outlives its graph, because it also names the node in executables that were made from that.
typedef struct {
    Handle graph;
    size_t position;
} NodeName;

typedef struct {
    const Handle *nodes;
    size_t count;
} NodeList;

static Handle handle_of_node(Runtime *runtime, Handle graph, GraphNode *node, size_t position) {
    if (!node->handle) {
        NodeName *name = NEW(NodeName);
        *name = (NodeName){graph, position};
        node->handle = handle_add(runtime, HANDLE_GRAPH_NODE, name, free);
    }
    return node->handle;
}

static bool find_position(const Runtime *runtime, Handle graph, Handle node, size_t *position) {
    const NodeName *name = handle_find(runtime, HANDLE_GRAPH_NODE, node);
    *position = name ? name->position : 0;
    return name && name->graph == graph;
}

// `status` is that of preparing the work, which is taken over in any case.
static CudaError add_node(Runtime *runtime, Handle *node, Handle handle, NodeList earlier,
                          CudaError status, Work *work) {
    Graph *graph = handle_find(runtime, HANDLE_GRAPH, handle);
    bool valid = graph && node && (earlier.nodes || !earlier.count);
    NodeSet after = {0};
    for (size_t i = 0, position = 0; valid && i < earlier.count; i++) {
        valid = find_position(runtime, handle, earlier.nodes[i], &position);
        node_set_add(&after, position);
    }
    if (valid && !status) {
        size_t position = graph_add(graph, work_copy(work), &after);
        *node = handle_of_node(runtime, handle, &graph->nodes.items[position], position);
    }
    work_free(work);
    free(after.items);
    return valid ? status : cudaErrorInvalidValue;
}

API(cudaGraphAddEmptyNode, Handle *node, Handle graph, const Handle *after, size_t count) {
    return leave(add_node(enter(), node, graph, (NodeList){after, count}, cudaSuccess, &(Work){0}));
}

API(cudaGraphAddKernelNode, Handle *node, Handle graph, const Handle *after, size_t count,
    const KernelCall *call) {
    Runtime *runtime = enter();
    Work work;
    CudaError status = prepare_launch(runtime, call, (LaunchOptions){0}, &work);
    return leave(add_node(runtime, node, graph, (NodeList){after, count}, status, &work));
}

API(cudaGraphAddMemcpyNode, Handle *node, Handle graph, const Handle *after, size_t count,
    const Copy3D *copy) {
    Runtime *runtime = enter();
    Work work;
    CudaError status = prepare_copy(runtime, copy, &work);
    return leave(add_node(runtime, node, graph, (NodeList){after, count}, status, &work));
}

API(cudaGraphAddMemcpyNode1D, Handle *node, Handle graph, const Handle *after, size_t count,
    void *to, const void *from, size_t bytes, CopyKind kind) {
    Copy3D copy = linear_copy(to, from, bytes, kind);
    return cudaGraphAddMemcpyNode(node, graph, after, count, &copy);
}

API(cudaGraphAddMemsetNode, Handle *node, Handle graph, const Handle *after, size_t count,
    const Fill2D *fill) {
    Runtime *runtime = enter();
    Work work;
    CudaError status = prepare_fill_2d(runtime, fill, &work);
    return leave(add_node(runtime, node, graph, (NodeList){after, count}, status, &work));
}

API(cudaGraphAddHostNode, Handle *node, Handle graph, const Handle *after, size_t count,
    const HostCall *call) {
    Runtime *runtime = enter();
    if (!call || !call->function)
        return leave(cudaErrorInvalidValue);
    Work work = {.kind = WORK_HOST, .command = device_host_call(&runtime->device, *call)};
    return leave(add_node(runtime, node, graph, (NodeList){after, count}, cudaSuccess, &work));
}

API(cudaGraphAddChildGraphNode, Handle *node, Handle graph, const Handle *after, size_t count,
    Handle child) {
    Runtime *runtime = enter();
    Work work;
    CudaError status = prepare_child_graph(child, &work);
    return leave(add_node(runtime, node, graph, (NodeList){after, count}, status, &work));
}

static CudaError add_event_node(Handle *node, Handle graph, NodeList earlier, WorkKind kind,
                                Handle event) {
    Runtime *runtime = enter();
    Work work;
    CudaError status = prepare_event_work(runtime, kind, event, &work);
    return leave(add_node(runtime, node, graph, earlier, status, &work));
}

API(cudaGraphAddEventRecordNode, Handle *node, Handle graph, const Handle *after, size_t count,
    Handle event) {
    return add_event_node(node, graph, (NodeList){after, count}, WORK_RECORD_EVENT, event);
}

API(cudaGraphAddEventWaitNode, Handle *node, Handle graph, const Handle *after, size_t count,
    Handle event) {
    return add_event_node(node, graph, (NodeList){after, count}, WORK_WAIT_FOR_EVENT, event);
}

static CudaError add_dependences(const Runtime *runtime, Handle handle, const Handle *from,
                                 const Handle *to, size_t count) {
    Graph *graph = handle_find(runtime, HANDLE_GRAPH, handle);
    if (!graph || (count && (!from || !to)))
        return cudaErrorInvalidValue;
    for (size_t i = 0, earlier = 0, later = 0; i < count; i++) {
        if (!find_position(runtime, handle, from[i], &earlier) ||
            !find_position(runtime, handle, to[i], &later))
            return cudaErrorInvalidValue;
        node_set_add(&graph->nodes.items[later].after, earlier);
    }
    return cudaSuccess;
}

// The data of an edge can only allow an overlap, which need not happen.
API(cudaGraphAddDependencies_v2, Handle graph, const Handle *from, const Handle *to,
    const void *edge_data, size_t count) {
    (void)edge_data;
    return leave(add_dependences(enter(), graph, from, to, count));
}

API(cudaGraphGetNodes, Handle handle, Handle *nodes, size_t *count) {
    Runtime *runtime = enter();
    const Graph *graph = handle_find(runtime, HANDLE_GRAPH, handle);
    if (!graph || !count)
        return leave(cudaErrorInvalidValue);
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = i < graph->nodes.count
                       ? handle_of_node(runtime, handle, &graph->nodes.items[i], i)
                       : NULL;
    *count = nodes ? min_u64(*count, graph->nodes.count) : graph->nodes.count;
    return leave(cudaSuccess);
}

// In the executable, or in the node's own graph if that is NULL.
static Work *work_of_node(const Runtime *runtime, Handle executable, Handle node) {
    const NodeName *name = handle_find(runtime, HANDLE_GRAPH_NODE, node);
    if (!name)
        return NULL;
    const Graph *graph = executable ? handle_find(runtime, HANDLE_EXECUTABLE, executable)
                                    : handle_find(runtime, HANDLE_GRAPH, name->graph);
    return graph && name->position < graph->nodes.count ? &graph->nodes.items[name->position].work
                                                        : NULL;
}

API(cudaGraphNodeGetType, Handle node, int *type) {
    static const int types[] = {
        [WORK_KERNEL] = 0, [WORK_COPY] = 1,    [WORK_FILL] = 2,           [WORK_HOST] = 3,
        [WORK_GRAPH] = 4,  [WORK_NOTHING] = 5, [WORK_WAIT_FOR_EVENT] = 6, [WORK_RECORD_EVENT] = 7};
    const Work *work = work_of_node(enter(), NULL, node);
    return leave(work ? ANSWER(type, types[work->kind]) : cudaErrorInvalidValue);
}

// `parameters` is the struct that makes a node of that kind.
static CudaError set_parameters(Handle executable, Handle node, WorkKind kind,
                                const void *parameters) {
    Runtime *runtime = enter();
    Work *old = work_of_node(runtime, executable, node);
    if (!old || old->kind != kind || !parameters)
        return leave(cudaErrorInvalidValue);
    Work work = {.kind = WORK_HOST};
    CudaError status = cudaSuccess;
    if (kind == WORK_KERNEL)
        status = prepare_launch(runtime, parameters,
                                (LaunchOptions){old->command.cooperative, old->command.programmatic,
                                                old->command.cluster},
                                &work);
    else if (kind == WORK_COPY)
        status = prepare_copy(runtime, parameters, &work);
    else if (kind == WORK_FILL)
        status = prepare_fill_2d(runtime, parameters, &work);
    else
        work.command = device_host_call(&runtime->device, *(const HostCall *)parameters);
    if (!status) {
        work_free(old);
        *old = work;
    }
    return leave(status);
}

#define SETTERS(name, kind, Parameters)                                                            \
    API(cudaGraph##name##NodeSetParams, Handle node, const Parameters *parameters) {               \
        return set_parameters(NULL, node, kind, parameters);                                       \
    }                                                                                              \
    API(cudaGraphExec##name##NodeSetParams, Handle executable, Handle node,                        \
        const Parameters *parameters) {                                                            \
        return set_parameters(executable, executable ? node : NULL, kind, parameters);             \
    }

SETTERS(Kernel, WORK_KERNEL, KernelCall)
SETTERS(Memcpy, WORK_COPY, Copy3D)
SETTERS(Memset, WORK_FILL, Fill2D)
SETTERS(Host, WORK_HOST, HostCall)

API(cudaGraphExecMemcpyNodeSetParams1D, Handle executable, Handle node, void *to, const void *from,
    size_t bytes, CopyKind kind) {
    Copy3D copy = linear_copy(to, from, bytes, kind);
    return cudaGraphExecMemcpyNodeSetParams(executable, node, &copy);
}
