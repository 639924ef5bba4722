// Immediate post-dominators, by the iteration of Cooper, Harvey and Kennedy ("A Simple, Fast
// Dominance Algorithm") on the reversed graph. Nodes that never reach the end have none. Where
// guarded EXITs are the only way out of a loop, they count as ends. A trap counts as one only for
// code that has no other.
#include "sim/simt/graph.h"

typedef struct {
    uint32_t node;
    size_t predecessors_seen;
} Frame;

// Adds the unseen nodes that lead to one of `ends`, each after all that the search found through
// it.
static void add_in_order(const FlowGraph *graph, const bool *ends, bool *seen, NodeList *order) {
    ARRAY(Frame) stack = {0};
    for (uint32_t last = 0; last < graph->count; last++) {
        if (ends[last] && !seen[last]) {
            seen[last] = true;
            ARRAY_PUSH(&stack, (Frame){last, 0});
        }
        while (stack.count) {
            Frame *top = &stack.items[stack.count - 1];
            const NodeList *earlier = &graph->nodes[top->node].predecessors;
            if (top->predecessors_seen == earlier->count) {
                ARRAY_PUSH(order, top->node);
                stack.count--;
                continue;
            }
            uint32_t node = earlier->items[top->predecessors_seen++];
            if (!seen[node])
                ARRAY_PUSH(&stack, (Frame){node, 0});
            seen[node] = true;
        }
    }
    free(stack.items);
}

// Marks the ends and the nodes that can only trap, and lists the nodes that reach an end.
static NodeList order_from_end(const FlowGraph *graph, bool *ends, bool *must_trap) {
    NodeList order = {0};
    bool *seen = NEW_ARRAY(bool, graph->count);
    for (uint32_t node = 0; node < graph->count; node++)
        ends[node] = graph->nodes[node].ends;
    add_in_order(graph, ends, seen, &order);
    for (uint32_t node = 0; node < graph->count; node++) {
        ends[node] |= !seen[node] && graph->nodes[node].flow.kind == FLOW_EXIT;
        seen[node] = false;
    }
    order.count = 0;
    add_in_order(graph, ends, seen, &order);
    for (uint32_t node = 0; node < graph->count; node++) {
        must_trap[node] = !seen[node];
        ends[node] |=
            graph->nodes[node].flow.kind == FLOW_TRAP && !graph->nodes[node].successors.count;
    }
    add_in_order(graph, ends, seen, &order);
    free(seen);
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
static uint32_t join_of(const FlowGraph *graph, const uint32_t *ranks, const bool *must_trap,
                        uint32_t node) {
    uint32_t join = NO_NODE;
    bool first = true;
    ARRAY_FOR_EACH(const uint32_t, next, &graph->nodes[node].successors) {
        if (!ranks[*next] || must_trap[*next] != must_trap[node])
            continue;
        join = first ? *next : common_join(graph, ranks, join, *next);
        first = false;
    }
    return join;
}

void graph_find_joins(FlowGraph *graph) {
    bool *ends = NEW_ARRAY(bool, graph->count);
    bool *must_trap = NEW_ARRAY(bool, graph->count);
    NodeList order = order_from_end(graph, ends, must_trap);
    uint32_t *ranks = NEW_ARRAY(uint32_t, graph->count);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t rank = order.count; rank > 0; rank--) {
            uint32_t index = order.items[rank - 1];
            uint32_t join = ends[index] ? NO_NODE : join_of(graph, ranks, must_trap, index);
            changed |= !ranks[index] || join != graph->nodes[index].join;
            graph->nodes[index].join = join;
            ranks[index] = (uint32_t)rank;
        }
    }
    free(ends);
    free(must_trap);
    free(ranks);
    free(order.items);
}

bool post_dominates(const FlowGraph *graph, uint32_t later, uint32_t node) {
    while (node != later && node != NO_NODE)
        node = graph->nodes[node].join;
    return node == later;
}
