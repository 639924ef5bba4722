#include "sim/simt/reach.h"

static void find(Reach *reach, uint32_t node) {
    if (!reach->is_found[node])
        ARRAY_PUSH(&reach->found, node);
    reach->is_found[node] = true;
}

void reach_from(Reach *reach, const uint32_t *starts, size_t count, uint32_t stop,
                uint32_t other_stop) {
    if (!reach->is_found)
        reach->is_found = NEW_ARRAY(bool, reach->graph->count);
    while (reach->found.count)
        reach->is_found[reach->found.items[--reach->found.count]] = false;
    for (size_t i = 0; i < count; i++)
        find(reach, starts[i]);
    for (size_t i = 0; i < reach->found.count; i++) {
        uint32_t node = reach->found.items[i];
        if (node == stop || node == other_stop)
            continue;
        ARRAY_FOR_EACH(const uint32_t, next, &reach->graph->nodes[node].successors)
            find(reach, *next);
    }
}

void reach_free(Reach *reach) {
    free(reach->found.items);
    free(reach->is_found);
}
