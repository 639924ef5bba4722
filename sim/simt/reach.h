// Searches of a graph, each of which costs only as much as it finds.
#pragma once

#include "sim/simt/graph.h"

// Set the graph, and perhaps the next two fields. Leave the rest zero.
typedef struct Reach {
    const FlowGraph *graph;
    bool goes_backwards;
    const struct Reach *within; // The search keeps to what this one has found; or NULL.
    NodeList found;             // nearest first
    bool *is_found;
    uint32_t *steps; // The length of the shortest way to each node that was found.
} Reach;

// Forgets the last search, and finds all that `starts` lead to. It goes no further than `stop` or
// `other_stop`, but does find them.
void reach_from(Reach *reach, const uint32_t *starts, size_t count, uint32_t stop,
                uint32_t other_stop);
// The same, but it also goes no further than the nodes that are marked in `stops`.
void reach_up_to(Reach *reach, uint32_t start, uint32_t stop, const bool *stops);
void reach_free(Reach *reach);
