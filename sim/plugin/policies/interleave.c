// Convergence barriers, and a warp that is split goes over to another path when the one that it is
// on has to wait for memory (Damani et al., "GPU Subwarp Interleaving", HPCA 2022).
#include "sim/plugin/policies/barrier.h"

static LaneMask pick(const LanesimNode *node, const LanesimWarp *warp) {
    LaneMask unstalled =
        barrier_pick_among(node->state, warp, lanesim_free_lanes(warp) & ~warp->stalled);
    return unstalled ? unstalled : barrier_pick_among(node->state, warp, lanesim_free_lanes(warp));
}

const LanesimPolicy interleave_reconvergence = {
    .name = "interleave",
    .kind = LANESIM_RECONVERGENCE,
    .state_bytes = sizeof(BarrierPaths),
    .pick_lanes = pick,
    .follow = barrier_follow,
    .avoids_stalls = true,
    .habit = "under the interleave policy lanes run until they wait or yield, and this loop does "
             "neither",
};
