// Immediate post-dominators, by the iteration of Cooper, Harvey and Kennedy ("A Simple, Fast
// Dominance Algorithm") on the reversed graph. Nodes that never reach the end have none.
#include "sim/simt/graph.h"

typedef struct {
    uint32_t node;
    size_t predecessors_seen;
} Frame;

// Lists the nodes that reach the end, each after all that the search found through it.
static NodeList order_from_end(const FlowGraph *graph) {
    NodeList order = {0};
    ARRAY(Frame) stack = {0};
    bool *seen = NEW_ARRAY(bool, graph->count);
    for (uint32_t last = 0; last < graph->count; last++) {
        if (graph->nodes[last].ends && !seen[last]) {
            seen[last] = true;
            ARRAY_PUSH(&stack, (Frame){last, 0});
        }
        while (stack.count) {
            Frame *top = &stack.items[stack.count - 1];
            const NodeList *earlier = &graph->nodes[top->node].predecessors;
            if (top->predecessors_seen == earlier->count) {
                ARRAY_PUSH(&order, top->node);
                stack.count--;
                continue;
            }
            uint32_t node = earlier->items[top->predecessors_seen++];
            if (!seen[node])
                ARRAY_PUSH(&stack, (Frame){node, 0});
            seen[node] = true;
        }
    }
    free(seen);
    free(stack.items);
    return order;
}

static uint32_t common_join(const FlowGraph *graph, const uint32_t *ranks, uint32_t a, uint32_t b) {
    while (a != b && a != NO_NODE && b != NO_NODE) {
        if (ranks[a] < ranks[b])
            a = graph->nodes[a].join;
        else
            b = graph->nodes[b].join;
    }
    return a == b ? a : NO_NODE;
}

// A rank of 0 marks a node that has not been given a join yet.
static uint32_t join_of(const FlowGraph *graph, const uint32_t *ranks, const Node *node) {
    uint32_t join = NO_NODE;
    bool first = !node->ends;
    ARRAY_FOR_EACH(const uint32_t, next, &node->successors) {
        if (!ranks[*next])
            continue;
        join = first ? *next : common_join(graph, ranks, join, *next);
        first = false;
    }
    return join;
}

void graph_find_joins(FlowGraph *graph) {
    NodeList order = order_from_end(graph);
    uint32_t *ranks = NEW_ARRAY(uint32_t, graph->count);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t rank = order.count; rank > 0; rank--) {
            uint32_t index = order.items[rank - 1];
            uint32_t join = join_of(graph, ranks, &graph->nodes[index]);
            changed |= !ranks[index] || join != graph->nodes[index].join;
            graph->nodes[index].join = join;
            ranks[index] = (uint32_t)rank;
        }
    }
    free(ranks);
    free(order.items);
}

bool post_dominates(const FlowGraph *graph, uint32_t later, uint32_t node) {
    while (node != later && node != NO_NODE)
        node = graph->nodes[node].join;
    return node == later;
}
