#include "sim/simt/variance.h"

#include "isa/sass/opcode.h"
#include "sim/simt/callees.h"
#include "sim/simt/guarded_writes.h"

#include <string.h>

typedef struct {
    const FlowGraph *graph;
    MeetingFinder *finder;
    const Dataflow *own;
    Dataflow *dataflows; // In these a call stands for its whole function.
    Values *varying;     // before each node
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
    if (is_taken_for_uniform(analysis->finder, branch, meeting)) {
        analysis->variances[branch] = NODE_TAKEN_FOR_UNIFORM;
        return;
    }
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
    flow_into(analysis, callee_of(analysis->graph, index), &after);
    // A call's own operands decide whether it splits, and not its function's.
    if (reads_varying && values_overlap(&after, &analysis->own[index].reads) &&
        analysis->variances[index] == NODE_UNIFORM) {
        analysis->variances[index] = NODE_VARYING;
        if (can_split(node))
            vary_after_split(analysis, index);
    }
    values_overwrite(&after, dataflow);
    if (reads_varying || dataflow->varies)
        values_merge(&after, &dataflow->writes);
    if (dataflow->spoils_slots)
        values_add_slots(&after);
    ARRAY_FOR_EACH(const uint32_t, next, &node->successors)
        flow_into(analysis, *next, &after);
}

// A function that is called by name gets what its callers have. Of any other nothing is known, nor
// of any at all where a call through a pointer stays within the kernel's own code.
static void enter_functions(Analysis *analysis) {
    const FlowGraph *graph = analysis->graph;
    bool *is_named = NEW_ARRAY(bool, graph->count);
    bool has_pointers = false;
    for (uint32_t index = 0; index < graph->count; index++) {
        uint32_t callee = callee_of(graph, index);
        if (callee != NO_NODE)
            is_named[callee] = true;
        else if (graph->nodes[index].calls)
            has_pointers |= !sass_has_modifier(instruction_at(graph, index)->opcode, "ABS");
    }
    Values all = every_value();
    for (uint32_t index = graph->count; index-- > 1;) {
        bool is_entry = !graph->nodes[index].predecessors.count &&
                        !starts_with(instruction_at(graph, index)->opcode, "NOP");
        // The compiler leaves dead code after a breakpoint.
        is_entry &= has_pointers || graph->nodes[index - 1].flow.kind != FLOW_TRAP;
        if (is_named[index] ? has_pointers : is_entry)
            flow_into(analysis, index, &all);
    }
    flow_into(analysis, 0, &(Values){0});
    free(is_named);
}

Variance *find_variance(MeetingFinder *finder, const Dataflow *dataflows) {
    const FlowGraph *graph = finder->graph;
    Analysis analysis = {.graph = graph,
                         .finder = finder,
                         .own = dataflows,
                         .dataflows = NEW_ARRAY(Dataflow, graph->count),
                         .varying = NEW_ARRAY(Values, graph->count),
                         .variances = NEW_ARRAY(Variance, graph->count),
                         .reach.graph = graph};
    memcpy(analysis.dataflows, dataflows, graph->count * sizeof *dataflows);
    drop_unread_values(graph, analysis.dataflows);
    summarise_calls(graph, analysis.dataflows);
    for (enter_functions(&analysis); analysis.waiting.count;)
        step(&analysis, analysis.waiting.items[--analysis.waiting.count]);
    free(analysis.dataflows);
    free(analysis.varying);
    free(analysis.waiting.items);
    reach_free(&analysis.reach);
    return analysis.variances;
}
