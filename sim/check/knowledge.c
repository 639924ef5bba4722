// What each lane of a warp knows to have happened before it.
#include "sim/check/state.h"

void warp_begin(CheckedWarp *warp) {
    CheckedLaunch *launch = warp->block->cluster->launch;
    warp->live = lanes_of_warp(launch->launch, warp->index);
    warp->groups[0].lanes = ALL_LANES;
    warp->group_count = 1;
    agent_of(warp, ENDS_AT_ONCE);
}

void warp_end(CheckedWarp *warp) {
    for (unsigned i = 0; i < warp->group_count; i++)
        clock_release(warp->groups[i].clock);
    clock_release(warp->fenced_near);
    clock_release(warp->fenced_far);
    clock_release(warp->acquired);
    free(warp->undefined);
    free(warp->stack.items);
}

uint32_t agent_of(CheckedWarp *warp, Ending ending) {
    if (!warp->agents[ending])
        warp->agents[ending] = ++warp->block->cluster->launch->agents;
    return warp->agents[ending];
}

void gathering_add(Gathering *gathering, VectorClock *clock) {
    if (clock == gathering->absorbed)
        return;
    clock_join(&gathering->clock, clock);
    clock_assign(&gathering->absorbed, clock);
}

void gathering_clear(Gathering *gathering) {
    clock_release(gathering->clock);
    clock_release(gathering->absorbed);
    *gathering = (Gathering){0};
}

// Lanes in lockstep are one, and lanes that have ended go with the last of the others.
static LaneMask widened(const CheckedWarp *warp, LaneMask lanes) {
    return warp->block->cluster->launch->sites->is_lockstep || !(warp->live & ~lanes) ? ALL_LANES
                                                                                      : lanes;
}

void warp_publish(CheckedWarp *warp, LaneMask lanes, Gathering *gathering) {
    lanes = widened(warp, lanes);
    for (const LaneGroup *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (group->lanes & lanes)
            gathering_add(gathering, group->clock);
    }
    // A time for the whole warp takes less room, and says the same if the others have been idle.
    lanes = warp->unsynced & ~lanes ? lanes : ALL_LANES;
    if (lanes != ALL_LANES)
        clock_raise(&gathering->clock, warp->agents[ENDS_AT_ONCE], ALL_LANES, warp->synced);
    clock_raise(&gathering->clock, warp->agents[ENDS_AT_ONCE], lanes, ++warp->time);
}

// Afterwards each group is either within the lanes or outside them. The bits above the last lane
// stay with a lane, so that there are never more groups than lanes.
static void split_groups(CheckedWarp *warp, LaneMask lanes) {
    for (unsigned i = warp->group_count; i-- > 0;) {
        LaneGroup *group = &warp->groups[i];
        if (!(group->lanes & lanes) || !(uint32_t)(group->lanes & ~lanes))
            continue;
        warp->groups[warp->group_count++] =
            (LaneGroup){group->lanes & lanes, clock_retain(group->clock)};
        group->lanes &= ~lanes;
    }
}

static void merge_groups(CheckedWarp *warp) {
    unsigned kept = 1;
    for (unsigned i = 1; i < warp->group_count; i++) {
        LaneGroup group = warp->groups[i];
        unsigned twin = 0;
        while (twin < kept && warp->groups[twin].clock != group.clock)
            twin++;
        if (twin == kept) {
            warp->groups[kept++] = group;
        } else {
            warp->groups[twin].lanes |= group.lanes;
            clock_release(group.clock);
        }
    }
    warp->group_count = kept;
}

static void change_clocks(CheckedWarp *warp, LaneMask lanes, VectorClock *clock,
                          void (*change)(VectorClock **clock, VectorClock *other)) {
    lanes = widened(warp, lanes);
    split_groups(warp, lanes);
    for (LaneGroup *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (group->lanes & lanes)
            change(&group->clock, clock);
    }
    merge_groups(warp);
}

void warp_learn(CheckedWarp *warp, LaneMask lanes, VectorClock *clock) {
    if (!clock || (clock == warp->acquired && !(lanes & ~warp->acquired_lanes)))
        return;
    warp->acquired_lanes = lanes | (clock == warp->acquired ? warp->acquired_lanes : 0);
    clock_assign(&warp->acquired, clock);
    change_clocks(warp, lanes, clock, clock_join);
}

void warp_adopt(CheckedWarp *warp, LaneMask lanes, VectorClock *clock) {
    change_clocks(warp, lanes, clock, clock_assign);
    if (widened(warp, lanes) != ALL_LANES)
        return;
    warp->synced = warp->time;
    warp->unsynced = 0;
}

void warp_learn_of(CheckedWarp *warp, LaneMask lanes, uint32_t agent, uint32_t time) {
    lanes = widened(warp, lanes);
    split_groups(warp, lanes);
    for (LaneGroup *group = warp->groups; group < warp->groups + warp->group_count; group++) {
        if (group->lanes & lanes)
            clock_raise(&group->clock, agent, ALL_LANES, time);
    }
}

void warp_synchronise(CheckedWarp *warp, LaneMask lanes) {
    if (widened(warp, lanes) == ALL_LANES && warp->group_count == 1) {
        warp->synced = ++warp->time;
        warp->unsynced = 0;
    } else if (lanes & (lanes - 1)) {
        Gathering all = {0};
        warp_publish(warp, lanes, &all);
        warp_adopt(warp, lanes, all.clock);
        gathering_clear(&all);
    }
}
