#include "sim/core/divergence.h"

void divergence_begin(Divergence *divergence, LaneMask live, Cycle now) {
    divergence->active = live;
    divergence->active_count = count_bits(live);
    divergence->issued = divergence->idle.count = divergence->splits.count = 0;
    if (divergence->regions)
        divergence->regions->count = 0;
    divergence->last = NULL;
    divergence->since = now;
}

void divergence_free(Divergence *divergence) {
    free(divergence->splits.items);
    free(divergence->idle.items);
    free(divergence->regions);
}

static void charge_idle_lanes(const Divergence *divergence, LaneMask live, Cycle now,
                              Counters *counters) {
    LaneMask idle = live & ~divergence->active;
    Cycle cycles = now - divergence->since;
    counters->active_histogram[divergence->active_count] += divergence->issued;
    counters->split_cycles += idle ? cycles : 0;
    for (size_t i = divergence->splits.count; idle && i-- > 0;) {
        const LaneGroup *split = &divergence->splits.items[i];
        LaneMask lost = i == 0 || !divergence->active || (split->lanes & divergence->active)
                            ? idle & split->lanes
                            : 0;
        split->op->counters->lost_lane_cycles += count_bits(lost) * cycles;
        split->op->counters->lost_lane_slots += count_bits(lost) * divergence->issued;
        idle &= ~lost;
    }
}

// A loop that lanes leave one by one is one split.
static void add_split(Divergence *divergence, LaneGroup split, Counters *counters) {
    size_t count = divergence->splits.count;
    const LaneGroup *newest = count ? &divergence->splits.items[count - 1] : NULL;
    split.op->counters->splits++;
    if (count < MAX_LANES && !(newest && newest->op == split.op && !(split.lanes & ~newest->lanes)))
        ARRAY_PUSH(&divergence->splits, split);
    counters->most_splits = max_u64(counters->most_splits, divergence->splits.count);
}

// Lanes were waiting to reconverge if they resume with others, or only to wait for others.
static void resume(Divergence *divergence, const Op *op, LaneMask active, Cycle now,
                   Counters *counters) {
    bool to_wait = op && (op->flow == FLOW_CONVERGE || op->flow == FLOW_POP);
    unsigned kept = 0;
    for (size_t i = 0; i < divergence->idle.count; i++) {
        LaneGroup group = divergence->idle.items[i];
        LaneMask resumed = group.lanes & active;
        if ((resumed || !active) && op && resumed != group.lanes && !group.parted) {
            add_split(divergence, group, counters);
            group.parted = true;
        }
        if (to_wait || resumed != active)
            counters->reconvergence_wait += count_bits(resumed) * (now - group.since);
        if (group.lanes &= ~active)
            divergence->idle.items[kept++] = group;
    }
    divergence->idle.count = kept;
}

void divergence_switch(Divergence *divergence, const Op *op, LaneMask active, LaneMask live,
                       Cycle now, Counters *counters) {
    charge_idle_lanes(divergence, live, now, counters);
    if ((divergence->active & live) && divergence->last && divergence->idle.count < MAX_LANES)
        ARRAY_PUSH(&divergence->idle,
                   (LaneGroup){divergence->active & live, divergence->last, now, false});
    resume(divergence, op, active, now, counters);
    unsigned kept = 0;
    for (size_t i = 0; i < divergence->splits.count; i++) {
        if (divergence->splits.items[i].lanes & live & ~active)
            divergence->splits.items[kept++] = divergence->splits.items[i];
    }
    divergence->splits.count = kept;
    divergence->active = active;
    divergence->active_count = count_bits(active);
    divergence->issued = 0;
    divergence->since = now;
}

void divergence_follow_regions(Divergence *divergence, const Op *op, LaneMask enabled,
                               Counters *counters) {
    if (!divergence->regions)
        divergence->regions = NEW(Regions);
    Regions *regions = divergence->regions;
    regions_follow(regions, (Flow){.kind = op->flow, .region = op->region}, enabled);
    for (uint32_t i = regions->count; i-- > 0;)
        regions_release(regions, i);
    if (op->flow != FLOW_OPEN || !enabled)
        return;
    uint64_t depth = 0;
    for (uint32_t i = 0; i < regions->count; i++)
        depth += regions->items[i].lanes >> lowest_bit(enabled) & 1;
    counters->most_regions = max_u64(counters->most_regions, depth);
}
