// The edges that the text of the code gives. Pascal's SYNC and BRK name no target, so the regions
// that are open are carried along each way through.
#include "sim/simt/graph.h"

#include <string.h>

typedef struct {
    FlowGraph *graph;
    bool *seen;
    NodeList waiting;
} Walk;

static void visit(Walk *walk, uint32_t node, uint32_t region) {
    if (node == NO_NODE || walk->seen[node])
        return;
    walk->seen[node] = true;
    walk->graph->nodes[node].region = region;
    ARRAY_PUSH(&walk->waiting, node);
}

static void lead_to(Walk *walk, uint32_t from, uint64_t pc, uint32_t region) {
    uint32_t to = graph_node_at(walk->graph, pc);
    graph_add_edge(walk->graph, from, to);
    visit(walk, to, region);
}

static uint32_t find_region(const FlowGraph *graph, uint32_t region, unsigned name) {
    while (region != NO_NODE && graph->nodes[region].flow.region != name)
        region = graph->nodes[region].outer;
    return region;
}

static uint32_t without_region(const FlowGraph *graph, uint32_t region, unsigned name) {
    uint32_t found = find_region(graph, region, name);
    return found == NO_NODE ? region : graph->nodes[found].outer;
}

static void lead_to_end_of(Walk *walk, uint32_t from, uint32_t region) {
    if (region != NO_NODE)
        lead_to(walk, from, walk->graph->nodes[region].flow.target,
                walk->graph->nodes[region].outer);
}

// On Pascal a jump that follows PRET is a call.
static void follow_indirect(Walk *walk, uint32_t index) {
    Node *node = &walk->graph->nodes[index];
    node->calls =
        node->region != NO_NODE && walk->graph->nodes[node->region].flow.region == REGION_CALL;
    if (node->calls)
        lead_to_end_of(walk, index, node->region);
    for (const char *text = node->calls ? NULL : node->flow.table; text && *text;
         text = strchr(text + 1, ' '))
        lead_to(walk, index, strtoull(text, NULL, 16), node->region);
}

static void follow(Walk *walk, uint32_t index) {
    const FlowGraph *graph = walk->graph;
    Node *node = &graph->nodes[index];
    Flow flow = node->flow;
    uint32_t region = node->region;
    bool goes_on = flow.conditional;
    switch (flow.kind) {
    case FLOW_BRANCH:
        lead_to(walk, index, flow.target, region);
        break;
    case FLOW_INDIRECT:
        follow_indirect(walk, index);
        break;
    case FLOW_POP:
        lead_to_end_of(walk, index, find_region(graph, region, flow.region));
        break;
    case FLOW_RETURN:
    case FLOW_EXIT:
        node->ends = flow.kind == FLOW_RETURN || !flow.conditional;
        break;
    case FLOW_TRAP:
        break;
    case FLOW_OPEN:
        node->outer =
            flow.region < REGION_UNNAMED ? without_region(graph, region, flow.region) : region;
        region = index;
        goes_on = true;
        break;
    default:
        node->calls = flow.kind == FLOW_CALL;
        region = flow.kind == FLOW_CONVERGE ? without_region(graph, region, flow.region) : region;
        goes_on = true;
    }
    if (goes_on)
        lead_to(walk, index, instruction_at(graph, index)->pc + instruction_at(graph, index)->size,
                region);
}

// Whatever has not been reached is taken for the start of a function.
void graph_add_written_edges(FlowGraph *graph) {
    Walk walk = {graph, NEW_ARRAY(bool, graph->count), {0}};
    for (uint32_t start = 0; start < graph->count; start++) {
        for (visit(&walk, start, NO_NODE); walk.waiting.count;)
            follow(&walk, walk.waiting.items[--walk.waiting.count]);
    }
    free(walk.waiting.items);
    free(walk.seen);
}
