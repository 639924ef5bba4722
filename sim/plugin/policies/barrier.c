// Convergence barriers, as from Volta on. A path runs until it waits, ends or yields. Lanes that
// come to a region's BSYNC wait for the rest that entered it, but for those that have left by BREAK
// and those that have yielded: a lock's holder must be able to pass while the others spin.
#include "sim/plugin/policies/barrier.h"

#include <string.h>

// The newest path that has not yielded, so that nested regions close in order; or else the one that
// yielded longest ago.
LaneMask barrier_pick_among(const BarrierPaths *paths, const LanesimWarp *warp, LaneMask among) {
    LaneMask chosen = 0;
    for (uint32_t i = 0; i < paths->count; i++) {
        LaneMask lanes = paths->paths[i] & among & ~(LaneMask)paths->waiting;
        bool eager = lanes && !(lanes & paths->yielded);
        chosen = eager || !chosen ? lanes : chosen;
        if (eager && i == 0)
            break;
    }
    return lanesim_first_path(warp, chosen);
}

static LaneMask pick(const LanesimNode *node, const LanesimWarp *warp) {
    return barrier_pick_among(node->state, warp, lanesim_free_lanes(warp));
}

static void append(BarrierPaths *paths, LaneMask lanes) {
    if (lanes)
        paths->paths[paths->count++] = (uint32_t)lanes;
}

static void reorder(BarrierPaths *paths, const LanesimWarp *warp, LanesimIssued issued,
                    bool yields) {
    uint32_t others[LANESIM_LANES];
    uint32_t count = paths->count;
    memcpy(others, paths->paths, sizeof others);
    memset(paths->paths, 0, sizeof others);
    paths->count = 0;
    LaneMask leading = yields ? 0 : lanesim_leading_path(warp, issued);
    append(paths, leading);
    for (uint32_t i = 0; i < count; i++)
        append(paths, others[i] & warp->lanes.live & ~issued.active);
    for (LaneMask left = issued.active & warp->lanes.live & ~leading, path = 0;
         (path = lanesim_first_path(warp, left)); left &= ~path)
        append(paths, path);
}

static void release_complete(BarrierPaths *paths, const LanesimWarp *warp, uint32_t forced) {
    paths->waiting = 0;
    for (uint32_t i = paths->regions.count; i-- > 0;) {
        const OpenRegion *region = &paths->regions.items[i];
        if ((region->arrived & forced) ||
            !(region->lanes & warp->lanes.live & ~region->arrived & ~paths->yielded))
            regions_release(&paths->regions, i);
        else
            paths->waiting |= region->arrived;
    }
}

// Paths that are free to run at one instruction become one.
static void merge(BarrierPaths *paths, const LanesimWarp *warp) {
    LaneMask unplaced = lanesim_free_lanes(warp) & ~(LaneMask)paths->waiting;
    LaneMask placed = 0;
    uint32_t count = paths->count;
    paths->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        LaneMask lanes = paths->paths[i] & ~placed;
        paths->paths[i] = 0;
        if (lanes & unplaced)
            lanes |= lanesim_lanes_at(warp, unplaced & ~placed, warp->lanes.next[lowest_bit(lanes)],
                                      warp->depth[lowest_bit(lanes)]);
        placed |= lanes;
        append(paths, lanes);
    }
}

void barrier_follow(const LanesimNode *node, const LanesimWarp *warp, LanesimIssued issued) {
    BarrierPaths *paths = node->state;
    const LanesimInstruction *instruction = &warp->code[issued.instruction];
    Flow flow = {.kind = (uint8_t)instruction->flow, .region = instruction->region};
    if (issued.active & paths->waiting) // they waited for lanes that could never come
        release_complete(paths, warp, (uint32_t)issued.active);
    bool yields = flow.kind == FLOW_YIELD && issued.enabled && issued.active != warp->lanes.live;
    reorder(paths, warp, issued, yields);
    paths->yielded =
        (uint32_t)(yields ? paths->yielded | issued.active : paths->yielded & ~issued.active);
    regions_follow(&paths->regions, flow, issued.enabled);
    if (issued.enabled &&
        (closes_region(flow) || yields || flow.kind == FLOW_EXIT || flow.kind == FLOW_SYNC)) {
        release_complete(paths, warp, 0);
        merge(paths, warp);
    }
}

const LanesimPolicy barrier_reconvergence = {
    .name = "barrier",
    .kind = LANESIM_RECONVERGENCE,
    .state_bytes = sizeof(BarrierPaths),
    .pick_lanes = pick,
    .follow = barrier_follow,
    .habit =
        "under the barrier policy lanes run until they wait or yield, and this loop has no YIELD",
};
