// Graphs as the program sees them.
#pragma once

#include "sim/api/cuda/graph.h"
#include "sim/api/cuda/runtime.h"

// An executable graph is a copy, under a handle of another kind. Takes over the graph.
Handle add_graph_handle(Runtime *runtime, HandleKind kind, Graph *graph);

PUBLIC CudaError cudaGraphAddDependencies_v2(Handle graph, const Handle *from, const Handle *to,
                                             const void *edge_data, size_t count);

// Work that runs a copy of the graph.
CudaError prepare_child_graph(Handle graph, Work *work);

// `kind` says whether it records the event or waits for it.
CudaError prepare_event_work(const Runtime *runtime, WorkKind kind, Handle event, Work *work);
