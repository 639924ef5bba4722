// Runs the lanes that are in the most calls, and of those the ones at the lowest address. Compilers
// put a join after the code that leads to it, so the lanes that are behind catch up.
#include "sim/simt/policy.h"

static bool is_behind(const WarpView *view, unsigned lane, unsigned other) {
    if (view->depth[lane] != view->depth[other])
        return view->depth[lane] > view->depth[other];
    return instruction_at(view->graph, view->lanes.next[lane])->pc <
           instruction_at(view->graph, view->lanes.next[other])->pc;
}

static LaneMask pick(const void *state, const WarpView *view) {
    (void)state;
    LaneMask best = 0;
    for (LaneMask left = free_lanes(view), path = 0; (path = first_path(view, left));
         left &= ~path) {
        if (!best || is_behind(view, lowest_bit(path), lowest_bit(best)))
            best = path;
    }
    return best;
}

const ReconvergencePolicy min_pc_reconvergence = {
    .pick = pick,
    .habit = "the min-pc policy always runs the lanes at the lowest address, and the loop is there",
};
