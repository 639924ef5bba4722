#include "sim/simt/cohorts.h"

static Level *level_of(Cohorts *cohorts, size_t lane, size_t depth) {
    return depth ? &cohorts->inner[lane].items[depth - 1] : &cohorts->outermost[lane];
}

static Level *innermost(Cohorts *cohorts, size_t lane) {
    return level_of(cohorts, lane, cohorts->inner[lane].count);
}

// Negative if `lane` is behind `other`.
static int compare_progress(Cohorts *cohorts, size_t lane, size_t other) {
    size_t depths[] = {cohorts->inner[lane].count, cohorts->inner[other].count};
    for (size_t depth = 0; depth <= min_u64(depths[0], depths[1]); depth++) {
        uint32_t own = level_of(cohorts, lane, depth)->closed;
        uint32_t theirs = level_of(cohorts, other, depth)->closed;
        if (own != theirs)
            return own < theirs ? -1 : 1;
    }
    return (depths[0] > depths[1]) - (depths[0] < depths[1]);
}

static void leave_region(Cohorts *cohorts, size_t lane, Flow flow) {
    Levels *levels = &cohorts->inner[lane];
    size_t depth = levels->count;
    while (depth && levels->items[depth - 1].name != flow.region)
        depth--;
    if (!depth)
        return;
    if (flow.kind == FLOW_BREAK) {
        // It has parted from the lanes that stay, until the next region out closes.
        Level left = levels->items[depth - 1];
        for (; depth < levels->count; depth++)
            levels->items[depth - 1] = levels->items[depth];
        levels->count--;
        innermost(cohorts, lane)->strangers |= left.strangers;
        return;
    }
    levels->count = depth - 1;
    innermost(cohorts, lane)->closed++;
}

// Lanes that have met are level from now on, whichever ways they came.
static void meet(Cohorts *cohorts, LaneMask lanes, bool are_all) {
    uint32_t closed = 0;
    FOR_EACH_BIT(lane, lanes)
        closed = (uint32_t)max_u64(closed, innermost(cohorts, lane)->closed);
    FOR_EACH_BIT(lane, lanes) {
        Level *level = innermost(cohorts, lane);
        level->closed = closed;
        level->strangers = (uint32_t)(are_all ? ~lanes : level->strangers & ~lanes);
    }
    cohorts->yielded &= ~lanes;
}

void cohorts_follow(Cohorts *cohorts, const LanesimWarp *view, LanesimIssued issued) {
    Flow flow = cohorts->graph->nodes[issued.instruction].flow;
    LaneMask lanes = issued.active & view->lanes.live;
    LaneMask first = lanesim_first_path(view, lanes);
    for (LaneMask left = first == lanes ? 0 : lanes, path = 0;
         (path = lanesim_first_path(view, left)); left &= ~path) {
        FOR_EACH_BIT(lane, path)
            innermost(cohorts, lane)->strangers |= (uint32_t)(lanes & ~path);
    }
    FOR_EACH_BIT(lane, flow.region == REGION_NONE ? 0 : issued.enabled) {
        uint32_t strangers = innermost(cohorts, lane)->strangers;
        if (opens_region(flow))
            ARRAY_PUSH(&cohorts->inner[lane], (Level){flow.region, 0, strangers});
        else
            leave_region(cohorts, lane, flow);
    }
    cohorts->yielded |= flow.kind == FLOW_YIELD ? issued.enabled : 0;
    cohorts->syncing |= flow.kind == FLOW_SYNC ? issued.enabled : 0;
    if (flow.collective)
        meet(cohorts, lanes, true);
    if (cohorts->syncing & ~view->lanes.held)
        meet(cohorts, cohorts->syncing & ~view->lanes.held, false);
    cohorts->syncing &= view->lanes.held;
}

static bool is_at_collective(const Cohorts *cohorts, const LanesimWarp *view, size_t lane) {
    return cohorts->graph->nodes[view->lanes.next[lane]].flow.collective;
}

// One that is level, and has itself come to a wait, must have gone another way.
static bool awaits_others(Cohorts *cohorts, const LanesimWarp *view, LaneMask path) {
    FOR_EACH_BIT(lane, path) {
        FOR_EACH_BIT(other, view->lanes.live & ~path & ~cohorts->yielded &
                                ~(LaneMask)innermost(cohorts, lane)->strangers) {
            int order = compare_progress(cohorts, other, lane);
            if (order < 0 || (order == 0 && !is_at_collective(cohorts, view, other) &&
                              !(view->lanes.held & bit((unsigned)other))))
                return true;
        }
    }
    return false;
}

LaneMask cohorts_held(Cohorts *cohorts, const LanesimWarp *view) {
    LaneMask held = 0;
    LaneMask hindmost = 0;
    for (LaneMask left = lanesim_free_lanes(view), path = 0;
         (path = lanesim_first_path(view, left)); left &= ~path) {
        if (!is_at_collective(cohorts, view, lowest_bit(path)) ||
            !awaits_others(cohorts, view, path))
            continue;
        held |= path;
        if (!hindmost || compare_progress(cohorts, lowest_bit(path), lowest_bit(hindmost)) < 0)
            hindmost = path;
    }
    return held == lanesim_free_lanes(view) ? held & ~hindmost : held;
}

void cohorts_free(Cohorts *cohorts) {
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        free(cohorts->inner[lane].items);
}
