// Graphs as the program sees them.
#pragma once

#include "sim/runtime/cuda/runtime.h"
#include "sim/runtime/graph.h"

// An executable graph is a copy, under a handle of another kind. Takes over the graph.
Handle add_graph_handle(Runtime *runtime, HandleKind kind, Graph *graph);

CudaError add_dependences(const Runtime *runtime, Handle handle, const Handle *from,
                          const Handle *to, size_t count);
