// The control-flow graph of a launch's code, with a node for each instruction. A call leads to the
// instruction after it, and a return to the end. Lanes that leave by a guarded EXIT or a trap are
// simply gone, so those are not edges.
#pragma once

#include "sim/source/source.h"

// The end of a function, or nothing.
#define NO_NODE UINT32_MAX

typedef ARRAY(uint32_t) NodeList;

typedef struct {
    Flow flow;
    NodeList successors, predecessors;
    bool ends;     // its function, for some lanes
    bool calls;    // a function
    uint32_t join; // its immediate post-dominator: the first instruction that all its lanes come to
    uint32_t region; // the instruction that opened the innermost region around it
    uint32_t outer;  // if it opens one: the same, of the region around that
} Node;

typedef struct {
    const Launch *launch;
    Node *nodes;
    uint32_t count;
    uint32_t *by_pc;
    bool is_partial; // it has only the edges that a trace took
} FlowGraph;

// From the text of the code, if that is exact. `recorded` may be NULL; or it is the source of that
// launch, and is read once through for the edges that its lanes took. Free the graph even if that
// fails.
bool flow_graph_build(FlowGraph *graph, const Launch *launch, Source *recorded);
void flow_graph_free(FlowGraph *graph);

// NO_NODE if there is none.
uint32_t graph_node_at(const FlowGraph *graph, uint64_t pc);
// Whether every way from `node` to the end passes `later`, or is there already.
bool post_dominates(const FlowGraph *graph, uint32_t later, uint32_t node);

// In a graph that was built from the text of the code, whose nodes are in the order of their PCs.
bool starts_basic_block(const FlowGraph *graph, uint32_t node);

static inline const Instruction *instruction_at(const FlowGraph *graph, uint32_t node) {
    return &graph->launch->code.items[node];
}

static inline bool follows_in_memory(const FlowGraph *graph, uint32_t node, uint32_t next) {
    return instruction_at(graph, next)->pc ==
           instruction_at(graph, node)->pc + instruction_at(graph, node)->size;
}

// For the files that build it.
void graph_add_edge(FlowGraph *graph, uint32_t from, uint32_t to);
void graph_add_written_edges(FlowGraph *graph);
bool graph_add_taken_edges(FlowGraph *graph, Source *recorded);
void graph_find_joins(FlowGraph *graph);
