#include "sim/simt/callees.h"

#include <string.h>

typedef struct {
    uint32_t call, entry;
} Call;

typedef struct {
    const FlowGraph *graph;
    Dataflow *dataflows;
    Values *inherited;   // Before each node, the values that may still be the caller's.
    uint32_t *walked_by; // For each node, one more than the entry of the last walk that came to it.
    ARRAY(Call) calls;   // Those of one function are neighbours.
} Summariser;

uint32_t callee_of(const FlowGraph *graph, uint32_t call) {
    const Node *node = &graph->nodes[call];
    return node->calls && node->flow.target ? graph_node_at(graph, node->flow.target) : NO_NODE;
}

static void pass_on(Summariser *summariser, uint32_t entry, uint32_t node, const Values *inherited,
                    NodeList *waiting) {
    bool is_new = summariser->walked_by[node] != entry + 1;
    summariser->walked_by[node] = entry + 1;
    if (is_new)
        summariser->inherited[node] = (Values){0};
    if (values_merge(&summariser->inherited[node], inherited) || is_new)
        ARRAY_PUSH(waiting, node);
}

// A function reads only what it has not written first, and keeps what some way through leaves
// alone.
static Dataflow summarise(Summariser *summariser, uint32_t entry) {
    Dataflow summary = {0};
    NodeList waiting = {0};
    Values all = every_value();
    for (pass_on(summariser, entry, entry, &all, &waiting); waiting.count;) {
        uint32_t index = waiting.items[--waiting.count];
        const Node *node = &summariser->graph->nodes[index];
        const Dataflow *dataflow = &summariser->dataflows[index];
        Values inherited = summariser->inherited[index];
        for (unsigned i = 0; i < VALUE_WORDS; i++)
            summary.reads.words[i] |= dataflow->reads.words[i] & inherited.words[i];
        values_merge(&summary.writes, &dataflow->writes);
        summary.varies |= dataflow->varies;
        summary.spoils_slots |= dataflow->spoils_slots;
        values_overwrite(&inherited, dataflow);
        if (node->flow.kind == FLOW_RETURN)
            values_merge(&summary.keeps, &inherited);
        ARRAY_FOR_EACH(const uint32_t, next, &node->successors)
            pass_on(summariser, entry, *next, &inherited, &waiting);
    }
    free(waiting.items);
    return summary;
}

static int compare_entries(const void *a, const void *b) {
    const Call *first = a;
    const Call *second = b;
    return (first->entry < second->entry) - (first->entry > second->entry);
}

// Each round gives the calls one more level of the calls below them. Their dataflows only grow, so
// the rounds end even with recursion.
static bool add_level(Summariser *summariser) {
    bool has_grown = false;
    Dataflow summary = {0};
    memset(summariser->walked_by, 0, summariser->graph->count * sizeof *summariser->walked_by);
    for (size_t i = 0; i < summariser->calls.count; i++) {
        const Call *call = &summariser->calls.items[i];
        if (!i || call->entry != call[-1].entry)
            summary = summarise(summariser, call->entry);
        Dataflow *dataflow = &summariser->dataflows[call->call];
        has_grown |= values_merge(&dataflow->reads, &summary.reads);
        has_grown |= values_merge(&dataflow->writes, &summary.writes);
        has_grown |= values_merge(&dataflow->keeps, &summary.keeps);
        has_grown |= summary.varies && !dataflow->varies;
        has_grown |= summary.spoils_slots && !dataflow->spoils_slots;
        dataflow->varies |= summary.varies;
        dataflow->spoils_slots |= summary.spoils_slots;
    }
    return has_grown;
}

void summarise_calls(const FlowGraph *graph, Dataflow *dataflows) {
    Summariser summariser = {.graph = graph, .dataflows = dataflows};
    for (uint32_t call = 0; call < graph->count; call++) {
        uint32_t entry = callee_of(graph, call);
        if (entry == NO_NODE)
            continue;
        ARRAY_PUSH(&summariser.calls, (Call){call, entry});
        dataflows[call] = (Dataflow){.reads = dataflows[call].reads};
        if (graph->nodes[call].flow.conditional)
            dataflows[call].keeps = every_value();
    }
    if (!summariser.calls.count)
        return;
    qsort(summariser.calls.items, summariser.calls.count, sizeof(Call), compare_entries);
    summariser.inherited = NEW_ARRAY(Values, graph->count);
    summariser.walked_by = NEW_ARRAY(uint32_t, graph->count);
    for (bool has_grown = true; has_grown;)
        has_grown = add_level(&summariser);
    free(summariser.calls.items);
    free(summariser.inherited);
    free(summariser.walked_by);
}
