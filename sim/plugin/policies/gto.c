// Greedy then oldest: stays on one warp while it can, then takes the oldest that is ready.
#include "sim/plugin/built_in.h"

static uint32_t pick(const LanesimNode *node, const LanesimWarps *warps, uint64_t ready) {
    (void)node;
    return lanesim_can_stay(warps, ready)
               ? warps->last
               : lanesim_oldest(warps, lanesim_without_last(warps, ready));
}

const LanesimPolicy gto_scheduler = {.name = "gto", .kind = LANESIM_SCHEDULER, .pick_warp = pick};
