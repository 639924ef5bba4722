// Stays on one warp while it can, then takes the youngest that is ready. Huerta et al. (MICRO 2025)
// found this in NVIDIA's Ampere.
#include "sim/plugin/built_in.h"

static uint32_t pick(const LanesimNode *node, const LanesimWarps *warps, uint64_t ready) {
    (void)node;
    return lanesim_can_stay(warps, ready)
               ? warps->last
               : lanesim_youngest(warps, lanesim_without_last(warps, ready));
}

const LanesimPolicy youngest_scheduler = {
    .name = "greedy-then-youngest", .kind = LANESIM_SCHEDULER, .pick_warp = pick};
