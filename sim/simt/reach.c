#include "sim/simt/reach.h"

static void find(Reach *reach, uint32_t node, uint32_t steps) {
    if (reach->is_found[node] || (reach->within && !reach->within->is_found[node]))
        return;
    ARRAY_PUSH(&reach->found, node);
    reach->is_found[node] = true;
    reach->steps[node] = steps;
}

static void begin(Reach *reach, const uint32_t *starts, size_t count) {
    if (!reach->is_found) {
        reach->is_found = NEW_ARRAY(bool, reach->graph->count);
        reach->steps = NEW_ARRAY(uint32_t, reach->graph->count);
    }
    while (reach->found.count)
        reach->is_found[reach->found.items[--reach->found.count]] = false;
    for (size_t i = 0; i < count; i++)
        find(reach, starts[i], 0);
}

static void spread(Reach *reach, uint32_t stop, uint32_t other_stop, const bool *stops) {
    for (size_t i = 0; i < reach->found.count; i++) {
        uint32_t index = reach->found.items[i];
        if (index == stop || index == other_stop || (stops && stops[index]))
            continue;
        const Node *node = &reach->graph->nodes[index];
        const NodeList *neighbours =
            reach->goes_backwards ? &node->predecessors : &node->successors;
        ARRAY_FOR_EACH(const uint32_t, next, neighbours)
            find(reach, *next, reach->steps[index] + 1);
    }
}

void reach_from(Reach *reach, const uint32_t *starts, size_t count, uint32_t stop,
                uint32_t other_stop) {
    begin(reach, starts, count);
    spread(reach, stop, other_stop, NULL);
}

void reach_up_to(Reach *reach, uint32_t start, uint32_t stop, const bool *stops) {
    begin(reach, &start, 1);
    spread(reach, stop, NO_NODE, stops);
}

void reach_free(Reach *reach) {
    free(reach->found.items);
    free(reach->is_found);
    free(reach->steps);
}
