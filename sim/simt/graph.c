#include "sim/simt/graph.h"

static int compare_pcs(const void *a, const void *b, void *graph) {
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    uint64_t pcs[] = {instruction_at(graph, first)->pc, instruction_at(graph, second)->pc};
    return pcs[0] != pcs[1] ? (pcs[0] > pcs[1]) - (pcs[0] < pcs[1])
                            : (first > second) - (first < second);
}

uint32_t graph_node_at(const FlowGraph *graph, uint64_t pc) {
    uint32_t low = 0;
    for (uint32_t high = graph->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (instruction_at(graph, graph->by_pc[middle])->pc < pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low < graph->count && instruction_at(graph, graph->by_pc[low])->pc == pc
               ? graph->by_pc[low]
               : NO_NODE;
}

bool starts_basic_block(const FlowGraph *graph, uint32_t node) {
    const NodeList *earlier = &graph->nodes[node].predecessors;
    if (earlier->count != 1 || earlier->items[0] + 1 != node)
        return true;
    return graph->nodes[node - 1].successors.count != 1 || graph->nodes[node - 1].ends;
}

void graph_add_edge(FlowGraph *graph, uint32_t from, uint32_t to) {
    ARRAY_FOR_EACH(const uint32_t, known, &graph->nodes[from].successors) {
        if (*known == to)
            return;
    }
    if (to == NO_NODE)
        return;
    ARRAY_PUSH(&graph->nodes[from].successors, to);
    ARRAY_PUSH(&graph->nodes[to].predecessors, from);
}

bool flow_graph_build(FlowGraph *graph, const Launch *launch, Source *recorded) {
    uint32_t count = (uint32_t)launch->code.count;
    *graph = (FlowGraph){launch, NEW_ARRAY(Node, count), count, NEW_ARRAY(uint32_t, count),
                         launch->active_masks_inferred || !launch->has_control_bits};
    for (uint32_t i = 0; i < count; i++) {
        graph->nodes[i] = (Node){.flow = flow_of(launch, &launch->code.items[i]),
                                 .join = NO_NODE,
                                 .region = NO_NODE,
                                 .outer = NO_NODE};
        graph->by_pc[i] = i;
    }
    qsort_r(graph->by_pc, count, sizeof *graph->by_pc, compare_pcs, graph);
    if (!graph->is_partial)
        graph_add_written_edges(graph);
    if (recorded && !graph_add_taken_edges(graph, recorded))
        return false;
    graph_find_joins(graph);
    return true;
}

void flow_graph_free(FlowGraph *graph) {
    for (uint32_t i = 0; i < graph->count; i++) {
        free(graph->nodes[i].successors.items);
        free(graph->nodes[i].predecessors.items);
    }
    free(graph->nodes);
    free(graph->by_pc);
}
