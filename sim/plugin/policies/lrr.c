// Loose round robin: takes the warps in turn, passing over those that are not ready.
#include "sim/plugin/built_in.h"

static uint32_t pick(const LanesimNode *node, const LanesimWarps *warps, uint64_t ready) {
    (void)node;
    return lanesim_next_in_turn(warps, ready);
}

const LanesimPolicy lrr_scheduler = {.name = "lrr", .kind = LANESIM_SCHEDULER, .pick_warp = pick};
