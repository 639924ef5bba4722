// A DRAM scheduler. Of the oldest few requests, it takes the one that can start first.
//
//     lanesim run TRACE --plugin FILE.c --set mine.window=1
//
// lanesim_plugin.h says what each hook is told, and which other events there are.
#include <lanesim_plugin.h>

enum { WINDOW };    // parameters
enum { REORDERED }; // counters

static uint32_t pick_request(const LanesimNode *node, const LanesimDramQueue *queue) {
    uint32_t chosen = 0;
    for (uint32_t i = 1; i < queue->count && i < node->parameters[WINDOW]; i++) {
        uint64_t soonest = lanesim_row_ready(queue, chosen);
        if (soonest > queue->now && lanesim_row_ready(queue, i) < soonest)
            chosen = i;
    }
    // A request that cannot start yet will be chosen again.
    node->counters[REORDERED] += chosen && lanesim_row_ready(queue, chosen) <= queue->now;
    return chosen;
}

static const LanesimPolicy policy = {
    .name = "mine",
    .kind = LANESIM_DRAM,
    .parameters = {[WINDOW] = {"window", 8, 1, 4096, "Requests that it chooses among"}},
    .counters = {[REORDERED] = "reordered"},
    .pick_request = pick_request,
};

LANESIM_PLUGIN(1, &policy);
