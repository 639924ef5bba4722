// The edges that the lanes of a trace took.
#include "sim/simt/graph.h"

typedef struct {
    FlowGraph *graph;
    uint32_t last[WARP_LANES]; // the instruction of each lane of the warp, or NO_NODE
    bool *returned_to;
    uint64_t records, enabled_lanes;
} Survey;

static void begin_warp(void *context, uint64_t block, unsigned warp) {
    (void)block;
    (void)warp;
    Survey *survey = context;
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        survey->last[lane] = NO_NODE;
}

static void add_step(Survey *survey, uint32_t from, uint32_t to) {
    Node *node = &survey->graph->nodes[from];
    if (node->flow.kind == FLOW_RETURN && !follows_in_memory(survey->graph, from, to)) {
        node->ends = survey->returned_to[to] = true;
    } else if (!node->calls) {
        graph_add_edge(survey->graph, from, to);
    }
}

static bool add_record(void *context, const Record *record) {
    Survey *survey = context;
    survey->records++;
    survey->enabled_lanes += count_bits(record->guard);
    uint32_t added = NO_NODE;
    FOR_EACH_BIT(lane, record->active) {
        uint32_t from = survey->last[lane];
        if (from != added && from != NO_NODE)
            add_step(survey, added = from, record->instruction);
        survey->last[lane] = record->instruction;
    }
    return true;
}

// A call is real if something returns to the instruction after it. It then leads there, and not
// into the function.
static void find_calls(const Survey *survey) {
    FlowGraph *graph = survey->graph;
    for (uint32_t index = 0; index < graph->count; index++) {
        Node *node = &graph->nodes[index];
        const Instruction *instruction = instruction_at(graph, index);
        uint32_t after = graph_node_at(graph, instruction->pc + instruction->size);
        if ((node->flow.kind != FLOW_CALL && node->flow.kind != FLOW_INDIRECT) ||
            after == NO_NODE || !survey->returned_to[after])
            continue;
        node->calls = true;
        ARRAY_FOR_EACH(const uint32_t, entry, &node->successors) {
            NodeList *callers = &graph->nodes[*entry].predecessors;
            size_t position = 0;
            while (callers->items[position] != index)
                position++;
            callers->items[position] = callers->items[--callers->count];
        }
        node->successors.count = 0;
        graph_add_edge(graph, index, after);
    }
}

bool graph_add_taken_edges(FlowGraph *graph, Source *recorded) {
    Survey survey = {.graph = graph, .returned_to = NEW_ARRAY(bool, graph->count)};
    bool sound = source_walk(recorded, (RecordVisitor){begin_warp, add_record, &survey, NULL}) &&
                 source_check_totals(recorded, survey.records, survey.enabled_lanes);
    if (graph->is_partial) {
        find_calls(&survey);
        for (uint32_t index = 0; index < graph->count; index++)
            graph->nodes[index].ends |= !graph->nodes[index].successors.count;
    }
    free(survey.returned_to);
    return sound;
}
