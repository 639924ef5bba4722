// Searches of a graph, each of which costs only as much as it finds.
#pragma once

#include "sim/simt/graph.h"

// Set the graph, and leave the rest zero.
typedef struct {
    const FlowGraph *graph;
    NodeList found;
    bool *is_found;
} Reach;

// Forgets the last search, and finds all that `starts` lead to. It goes no further than `stop` or
// `other_stop`, but does find them.
void reach_from(Reach *reach, const uint32_t *starts, size_t count, uint32_t stop,
                uint32_t other_stop);
void reach_free(Reach *reach);
