#include "sim/simt/variance.h"

#include <string.h>

typedef struct {
    const FlowGraph *graph;
    MeetingFinder *finder;
    Dataflow *dataflows;
    Values *varying; // before each node
    Variance *variances;
    NodeList waiting;
    Reach reach;
} Analysis;

static void flow_into(Analysis *analysis, uint32_t node, const Values *varying) {
    if (node == NO_NODE)
        return;
    if (values_merge(&analysis->varying[node], varying) ||
        analysis->variances[node] == NODE_UNREACHED)
        ARRAY_PUSH(&analysis->waiting, node);
    if (analysis->variances[node] == NODE_UNREACHED)
        analysis->variances[node] = NODE_UNIFORM;
}

static Values written_in_search(const Analysis *analysis, uint32_t except) {
    Values written = {0};
    ARRAY_FOR_EACH(const uint32_t, node, &analysis->reach.found) {
        if (*node != except)
            values_merge(&written, &analysis->dataflows[*node].writes);
    }
    return written;
}

// What lanes write on their ways from the branch to `meeting` varies from there on.
static void vary_on_meeting(Analysis *analysis, uint32_t branch, uint32_t meeting, uint32_t limit) {
    const NodeList *sides = &analysis->graph->nodes[branch].successors;
    if (meeting == NO_NODE)
        return;
    reach_from(&analysis->reach, sides->items, sides->count, meeting, limit);
    Values written = written_in_search(analysis, meeting);
    flow_into(analysis, meeting, &written);
}

// In a loop, one side may pass the post-dominator on its way to an earlier meeting.
static void vary_after_split(Analysis *analysis, uint32_t branch) {
    uint32_t join = analysis->graph->nodes[branch].join;
    Meeting meeting = find_meeting(analysis->finder, branch);
    vary_on_meeting(analysis, branch, join, NO_NODE);
    if (meeting.placing != PLACED_EARLIER)
        return;
    bool join_leads_there = false;
    if (join != NO_NODE && meeting.region != NO_NODE) {
        reach_from(&analysis->reach, &join, 1, meeting.node, meeting.region);
        join_leads_there = analysis->reach.is_found[meeting.node];
    }
    vary_on_meeting(analysis, branch, meeting.node, join_leads_there ? meeting.region : join);
}

static void step(Analysis *analysis, uint32_t index) {
    const Node *node = &analysis->graph->nodes[index];
    const Dataflow *dataflow = &analysis->dataflows[index];
    Values after = analysis->varying[index];
    bool reads_varying = values_overlap(&after, &dataflow->reads) && !dataflow->agrees;
    if (reads_varying && analysis->variances[index] != NODE_VARYING) {
        analysis->variances[index] = NODE_VARYING;
        if (can_split(node))
            vary_after_split(analysis, index);
    }
    for (unsigned i = 0; !dataflow->guarded && i < VALUE_WORDS; i++)
        after.words[i] &= ~dataflow->writes.words[i];
    if (reads_varying || dataflow->varies)
        values_merge(&after, &dataflow->writes);
    ARRAY_FOR_EACH(const uint32_t, next, &node->successors)
        flow_into(analysis, *next, &after);
}

// The compiler keeps to no ABI with functions that it can see, so what they write is looked up.
static void enter_functions(Analysis *analysis) {
    const FlowGraph *graph = analysis->graph;
    Values all;
    memset(&all, UINT8_MAX, sizeof all);
    for (uint32_t index = graph->count; index-- > 0;) {
        const Node *node = &graph->nodes[index];
        uint32_t callee =
            node->calls && node->flow.target ? graph_node_at(graph, node->flow.target) : NO_NODE;
        if (index && !node->predecessors.count &&
            !starts_with(instruction_at(graph, index)->opcode, "NOP"))
            flow_into(analysis, index, &all);
        if (callee == NO_NODE)
            continue;
        flow_into(analysis, callee, &all);
        reach_from(&analysis->reach, &callee, 1, NO_NODE, NO_NODE);
        analysis->dataflows[index].writes = written_in_search(analysis, NO_NODE);
    }
    flow_into(analysis, 0, &(Values){0});
}

Variance *find_variance(MeetingFinder *finder, const Dataflow *dataflows) {
    const FlowGraph *graph = finder->graph;
    Analysis analysis = {.graph = graph,
                         .finder = finder,
                         .dataflows = NEW_ARRAY(Dataflow, graph->count),
                         .varying = NEW_ARRAY(Values, graph->count),
                         .variances = NEW_ARRAY(Variance, graph->count),
                         .reach.graph = graph};
    memcpy(analysis.dataflows, dataflows, graph->count * sizeof *dataflows);
    for (enter_functions(&analysis); analysis.waiting.count;)
        step(&analysis, analysis.waiting.items[--analysis.waiting.count]);
    free(analysis.dataflows);
    free(analysis.varying);
    free(analysis.waiting.items);
    reach_free(&analysis.reach);
    return analysis.variances;
}
