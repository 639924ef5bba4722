// Always the oldest that is ready. Where a cycle issues several instructions, there is no one last
// warp to stay on.
#include "sim/plugin/built_in.h"

static uint32_t pick(const LanesimNode *node, const LanesimWarps *warps, uint64_t ready) {
    (void)node;
    return lanesim_oldest(warps, ready);
}

const LanesimPolicy oldest_scheduler = {
    .name = "oldest", .kind = LANESIM_SCHEDULER, .pick_warp = pick};
