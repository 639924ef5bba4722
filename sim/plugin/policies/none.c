// Lanes that have parted stay apart, unless a barrier or a collective brings them together. A path
// runs until it ends, waits or yields.
#include "sim/plugin/built_in.h"

#include "isa/lanes.h"

typedef struct {
    uint32_t strangers[LANESIM_LANES]; // for each lane, those that it no longer runs with
    uint32_t running, yielded;
} Paths;

static LaneMask pick(const LanesimNode *node, const LanesimWarp *warp) {
    const Paths *paths = node->state;
    LaneMask lanes = lanesim_free_lanes(warp);
    lanes = lanes & ~paths->yielded ? lanes & ~paths->yielded : lanes;
    lanes = lanes & paths->running ? lanes & paths->running : lanes;
    return lanes ? lanesim_first_path(warp, lanes & ~(LaneMask)paths->strangers[lowest_bit(lanes)])
                 : 0;
}

static void follow(const LanesimNode *node, const LanesimWarp *warp, LanesimIssued issued) {
    Paths *paths = node->state;
    uint32_t active = (uint32_t)issued.active;
    if (paths->strangers[lowest_bit(active)] != ~active) {
        for (unsigned lane = 0; lane < LANESIM_LANES; lane++)
            paths->strangers[lane] = active >> lane & 1 ? ~active : paths->strangers[lane] | active;
    }
    paths->running = (uint32_t)lanesim_leading_path(warp, issued);
    paths->yielded &= ~active;
    if (warp->code[issued.instruction].flow != LANESIM_FLOW_YIELD || !issued.enabled)
        return;
    // When every path has had its turn, they begin another round.
    paths->yielded =
        lanesim_free_lanes(warp) & ~(paths->yielded | active) ? paths->yielded | active : active;
}

const LanesimPolicy none_reconvergence = {
    .name = "none",
    .kind = LANESIM_RECONVERGENCE,
    .state_bytes = sizeof(Paths),
    .pick_lanes = pick,
    .follow = follow,
    .habit = "under the policy none lanes run until they wait or yield, and this loop has no YIELD",
};
