// Runs the lanes that are in the most calls, and of those the ones at the lowest address. Compilers
// put a join after the code that leads to it, so the lanes that are behind catch up.
#include "sim/plugin/built_in.h"

#include "isa/lanes.h"

static bool is_behind(const LanesimWarp *warp, unsigned lane, unsigned other) {
    if (warp->depth[lane] != warp->depth[other])
        return warp->depth[lane] > warp->depth[other];
    return warp->code[warp->lanes.next[lane]].pc < warp->code[warp->lanes.next[other]].pc;
}

static LaneMask pick(const LanesimNode *node, const LanesimWarp *warp) {
    (void)node;
    LaneMask best = 0;
    for (LaneMask left = lanesim_free_lanes(warp), path = 0;
         (path = lanesim_first_path(warp, left)); left &= ~path) {
        if (!best || is_behind(warp, lowest_bit(path), lowest_bit(best)))
            best = path;
    }
    return best;
}

const LanesimPolicy min_pc_reconvergence = {
    .name = "min-pc",
    .kind = LANESIM_RECONVERGENCE,
    .pick_lanes = pick,
    .habit = "the min-pc policy always runs the lanes at the lowest address, and the loop is there",
};
