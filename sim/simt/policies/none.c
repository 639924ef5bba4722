// Lanes that have parted stay apart, unless a barrier or a collective brings them together. A path
// runs until it ends, waits or yields.
#include "sim/simt/policy.h"

typedef struct {
    uint32_t strangers[WARP_LANES]; // for each lane, those that it no longer runs with
    uint32_t running, yielded;
} Paths;

static LaneMask pick(const void *state, const WarpView *view) {
    const Paths *paths = state;
    LaneMask lanes = free_lanes(view);
    lanes = lanes & ~paths->yielded ? lanes & ~paths->yielded : lanes;
    lanes = lanes & paths->running ? lanes & paths->running : lanes;
    return lanes ? first_path(view, lanes & ~(LaneMask)paths->strangers[lowest_bit(lanes)]) : 0;
}

static void follow(void *state, const WarpView *view, Issued issued) {
    Paths *paths = state;
    uint32_t active = (uint32_t)issued.active;
    if (paths->strangers[lowest_bit(active)] != ~active) {
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            paths->strangers[lane] = active >> lane & 1 ? ~active : paths->strangers[lane] | active;
    }
    paths->running = (uint32_t)leading_path(view, issued);
    paths->yielded &= ~active;
    if (view->graph->nodes[issued.node].flow.kind != FLOW_YIELD || !issued.enabled)
        return;
    // When every path has had its turn, they begin another round.
    paths->yielded =
        free_lanes(view) & ~(paths->yielded | active) ? paths->yielded | active : active;
}

const ReconvergencePolicy none_reconvergence = {
    .state_bytes = sizeof(Paths),
    .pick = pick,
    .follow = follow,
    .habit = "under the policy none lanes run until they wait or yield, and this loop has no YIELD",
};
