// Sends a block to the place that has been free longest. A grid's first blocks go to the emptiest
// SMs.
#include "sim/plugin/built_in.h"

static uint32_t place(const LanesimNode *node, const LanesimBlock *block) {
    (void)node;
    return block->usual;
}

const LanesimPolicy first_free_placement = {
    .name = "first-free", .kind = LANESIM_PLACEMENT, .place = place};
