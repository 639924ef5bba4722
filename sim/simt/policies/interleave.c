// Convergence barriers, and a warp that is split goes over to another path when the one that it is
// on has to wait for memory (Damani et al., "GPU Subwarp Interleaving", HPCA 2022).
#include "sim/simt/policies/barrier.h"

static LaneMask pick(const void *state, const WarpView *view) {
    LaneMask unstalled = barrier_pick_among(state, view, free_lanes(view) & ~view->stalled);
    return unstalled ? unstalled : barrier_pick_among(state, view, free_lanes(view));
}

const ReconvergencePolicy interleave_reconvergence = {
    .state_bytes = sizeof(BarrierPaths),
    .pick = pick,
    .follow = barrier_follow,
    .avoids_stalls = true,
    .habit = "under the interleave policy lanes run until they wait or yield, and this loop does "
             "neither",
};
