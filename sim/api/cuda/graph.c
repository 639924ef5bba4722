#include "sim/api/cuda/graph.h"

bool node_set_has(const NodeSet *set, size_t node) {
    ARRAY_FOR_EACH(const size_t, member, set) {
        if (*member == node)
            return true;
    }
    return false;
}

void node_set_add(NodeSet *set, size_t node) {
    if (!node_set_has(set, node))
        ARRAY_PUSH(set, node);
}

void node_set_merge(NodeSet *set, const NodeSet *more) {
    ARRAY_FOR_EACH(const size_t, node, more)
        node_set_add(set, *node);
}

size_t graph_add(Graph *graph, Work work, const NodeSet *after) {
    GraphNode node = {.work = work};
    node_set_merge(&node.after, after);
    ARRAY_PUSH(&graph->nodes, node);
    return graph->nodes.count - 1;
}

Graph *graph_copy(const Graph *graph) {
    Graph *copy = NEW(Graph);
    ARRAY_FOR_EACH(const GraphNode, node, &graph->nodes)
        graph_add(copy, work_copy(&node->work), &node->after);
    return copy;
}

void graph_free(Graph *graph) {
    ARRAY_FOR_EACH(GraphNode, node, &graph->nodes) {
        work_free(&node->work);
        free(node->after.items);
    }
    free(graph->nodes.items);
    free(graph);
}

static bool nodes_match(const GraphNode *a, const GraphNode *b) {
    ARRAY_FOR_EACH(const size_t, earlier, &a->after) {
        if (!node_set_has(&b->after, *earlier))
            return false;
    }
    return a->work.kind == b->work.kind && a->after.count == b->after.count;
}

bool graphs_match(const Graph *a, const Graph *b) {
    bool match = a->nodes.count == b->nodes.count;
    for (size_t i = 0; match && i < a->nodes.count; i++)
        match = nodes_match(&a->nodes.items[i], &b->nodes.items[i]);
    return match;
}

static bool is_ready(const GraphNode *node, const bool *placed) {
    ARRAY_FOR_EACH(const size_t, earlier, &node->after) {
        if (!placed[*earlier])
            return false;
    }
    return true;
}

// Nodes nearly always depend on older ones, so that one pass places them all.
bool graph_order(const Graph *graph, NodeSet *order) {
    size_t count = graph->nodes.count;
    bool *placed = NEW_ARRAY(bool, count + 1);
    for (size_t before = SIZE_MAX; order->count != before;) {
        before = order->count;
        for (size_t i = 0; i < count; i++) {
            if (placed[i] || !is_ready(&graph->nodes.items[i], placed))
                continue;
            placed[i] = true;
            ARRAY_PUSH(order, i);
        }
    }
    free(placed);
    return order->count == count;
}
