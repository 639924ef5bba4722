// Making, instantiating and launching whole graphs.
#include "sim/api/cuda/graphs.h"

#include "sim/api/cuda/streams.h"

static void destroy_graph(void *graph) {
    graph_free(graph);
}

Handle add_graph_handle(Runtime *runtime, HandleKind kind, Graph *graph) {
    return handle_add(runtime, kind, graph, destroy_graph);
}

API(cudaGraphCreate, Handle *graph) {
    Runtime *runtime = enter();
    return leave(ANSWER(graph, add_graph_handle(runtime, HANDLE_GRAPH, NEW(Graph))));
}

API(cudaGraphClone, Handle *clone, Handle original) {
    Runtime *runtime = enter();
    const Graph *graph = handle_find(runtime, HANDLE_GRAPH, original);
    return leave(graph ? ANSWER(clone, add_graph_handle(runtime, HANDLE_GRAPH, graph_copy(graph)))
                       : cudaErrorInvalidValue);
}

API(cudaGraphDestroy, Handle graph) {
    return leave(handle_destroy(enter(), HANDLE_GRAPH, graph) ? cudaSuccess
                                                              : cudaErrorInvalidValue);
}

API(cudaGraphInstantiate, Handle *executable, Handle handle) {
    Runtime *runtime = enter();
    const Graph *graph = handle_find(runtime, HANDLE_GRAPH, handle);
    NodeSet order = {0};
    bool valid = executable && graph && graph_order(graph, &order);
    free(order.items);
    if (valid)
        *executable = add_graph_handle(runtime, HANDLE_EXECUTABLE, graph_copy(graph));
    return leave(valid ? cudaSuccess : cudaErrorInvalidValue);
}

API(cudaGraphInstantiateWithFlags, Handle *executable, Handle graph) {
    return cudaGraphInstantiate(executable, graph);
}

API(cudaGraphExecDestroy, Handle executable) {
    return leave(handle_destroy(enter(), HANDLE_EXECUTABLE, executable) ? cudaSuccess
                                                                        : cudaErrorInvalidValue);
}

API(cudaGraphExecUpdate, Handle executable_handle, Handle graph_handle, UpdateResult *result) {
    const Runtime *runtime = enter();
    Graph *executable = handle_find(runtime, HANDLE_EXECUTABLE, executable_handle);
    const Graph *graph = handle_find(runtime, HANDLE_GRAPH, graph_handle);
    if (!executable || !graph || !result)
        return leave(cudaErrorInvalidValue);
    bool match = graphs_match(executable, graph);
    *result = (UpdateResult){.result = match ? UPDATE_DONE : UPDATE_TOPOLOGY_CHANGED};
    for (size_t i = 0; match && i < graph->nodes.count; i++) {
        work_free(&executable->nodes.items[i].work);
        executable->nodes.items[i].work = work_copy(&graph->nodes.items[i].work);
    }
    return leave(match ? cudaSuccess : cudaErrorGraphExecUpdateFailure);
}

TWIN_API(cudaGraphUpload, _ptsz, (executable), Handle executable) {
    return leave(handle_find(enter(), HANDLE_EXECUTABLE, executable) ? cudaSuccess
                                                                     : cudaErrorInvalidValue);
}

CudaError prepare_child_graph(Handle graph, Work *work) {
    *work = (Work){.kind = WORK_GRAPH};
    return cudaGraphInstantiate(&work->handle, graph);
}

TWIN_API(cudaGraphLaunch, _ptsz, (executable, stream_handle), Handle executable,
         Handle stream_handle) {
    Runtime *runtime = enter();
    const Graph *graph = handle_find(runtime, HANDLE_EXECUTABLE, executable);
    CudaStream *stream = find_stream(runtime, stream_handle);
    if (!graph || !stream)
        return leave(graph ? cudaErrorInvalidResourceHandle : cudaErrorInvalidValue);
    Work work = {.kind = WORK_GRAPH, .handle = executable};
    if (stream->capture)
        work.handle = add_graph_handle(runtime, HANDLE_EXECUTABLE, graph_copy(graph));
    return leave(submit(runtime, &work, stream_handle));
}
