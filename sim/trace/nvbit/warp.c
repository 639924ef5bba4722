#include "sim/trace/nvbit/warp.h"

bool tracker_finds_gap(const WarpTracker *tracker, const Instruction *instruction, LaneMask mask) {
    // Other lanes may take over at any time, so only a lane that is in both records proves a gap.
    return instruction->pc != tracker->next_pc && !tracker->transferred_control &&
           (mask & tracker->guard);
}

static void set_aside(WarpTracker *tracker, LaneMask lanes, uint64_t pc) {
    if (lanes)
        tracker->idle[tracker->idle_count++] =
            (IdlePath){(uint32_t)lanes, tracker->action == ACTION_CONVERGE, pc};
}

static void set_aside_last_lanes(WarpTracker *tracker) {
    bool branched = tracker->action == ACTION_BRANCH;
    LaneMask left = branched || tracker->action == ACTION_EXIT ? tracker->guard : 0;
    if (branched && !tracker->scattered)
        set_aside(tracker, left, NO_TARGET);
    FOR_EACH_BIT(lane, branched && tracker->scattered ? left : 0)
        set_aside(tracker, bit((unsigned)lane), NO_TARGET);
    set_aside(tracker, tracker->active & ~left, tracker->next_pc);
}

// An empty mask belongs to the newest path that is known to be at `pc`, or else that may be.
static LaneMask likeliest_lanes(const WarpTracker *tracker, uint64_t pc) {
    LaneMask possible = 0;
    for (unsigned i = tracker->idle_count; i-- > 0;) {
        if (tracker->idle[i].pc == pc)
            return tracker->idle[i].lanes;
        if (!possible && tracker->idle[i].pc == NO_TARGET)
            possible = tracker->idle[i].lanes;
    }
    return possible;
}

static LaneMask lanes_running_with(const WarpTracker *tracker, uint64_t pc, LaneMask mask) {
    LaneMask shown = mask ? mask : likeliest_lanes(tracker, pc);
    LaneMask lanes = shown;
    LaneMask converging = 0;
    for (const IdlePath *path = tracker->idle; path < tracker->idle + tracker->idle_count; path++) {
        if ((path->lanes & shown) && (path->pc == pc || path->pc == NO_TARGET))
            lanes |= path->lanes;
        converging |= path->converging && path->pc == pc ? path->lanes : 0;
    }
    return lanes & converging ? lanes | converging : lanes;
}

static LaneMask change_path(WarpTracker *tracker, uint64_t pc, LaneMask mask, bool may_be_guarded) {
    set_aside_last_lanes(tracker);
    LaneMask lanes = may_be_guarded ? lanes_running_with(tracker, pc, mask) : mask;
    unsigned kept = 0;
    for (unsigned i = 0; i < tracker->idle_count; i++) {
        if (tracker->idle[i].lanes &= (uint32_t)~lanes)
            tracker->idle[kept++] = tracker->idle[i];
    }
    tracker->idle_count = kept;
    return lanes;
}

void tracker_advance(WarpTracker *tracker, const Instruction *instruction, Steering steering,
                     Record *record) {
    LaneMask mask = record->guard;
    // A convergence point is never guarded.
    bool may_be_guarded = steering.may_be_guarded && instruction->action != ACTION_CONVERGE;
    bool goes_on = !tracker->transferred_control && instruction->pc == tracker->next_pc &&
                   (may_be_guarded ? !(mask & ~tracker->active) : mask == tracker->active);
    record->active =
        goes_on ? tracker->active : change_path(tracker, instruction->pc, mask, may_be_guarded);

    tracker->scattered = steering.scatters;
    tracker->records++;
    tracker->pc = instruction->pc;
    tracker->next_pc = instruction->pc + instruction->size;
    tracker->action = instruction->action;
    tracker->transferred_control = transfers_control(instruction);
    tracker->active = record->active;
    tracker->guard = mask;
    tracker->seen |= mask;
    // An exit can depend on a second predicate that the mask leaves out, so lanes may come back.
    tracker->exited &= ~mask;
    if (instruction->action == ACTION_EXIT)
        tracker->exited |= mask;
    tracker->ended = tracker->exited && tracker->exited == tracker->seen;
}
