// First ready, first come first served (Rixner et al., ISCA 2000): the oldest request that can
// start at once, or else the one that can start first.
#include "sim/plugin/built_in.h"

static uint32_t pick(const LanesimNode *node, const LanesimDramQueue *queue) {
    (void)node;
    uint32_t chosen = 0;
    uint64_t soonest = UINT64_MAX;
    for (uint32_t i = 0; i < queue->count; i++) {
        uint64_t ready = lanesim_row_ready(queue, i);
        if (ready <= queue->now)
            return i;
        chosen = ready < soonest ? i : chosen;
        soonest = ready < soonest ? ready : soonest;
    }
    return chosen;
}

const LanesimPolicy fr_fcfs_dram = {.name = "fr-fcfs", .kind = LANESIM_DRAM, .pick_request = pick};
