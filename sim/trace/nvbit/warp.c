#include "sim/trace/nvbit/warp.h"

bool tracker_finds_gap(const WarpTracker *tracker, const Instruction *instruction, LaneMask mask) {
    // Other lanes may take over at any time, so only a lane that is in both records proves a gap.
    return instruction->pc != tracker->next_pc && !tracker->transferred_control &&
           (mask & tracker->guard);
}

// The lanes that must have come from the last record to `instruction`: a lane leaves a path only
// at a branch or an exit. Lanes that join it at a convergence point count once they show in a mask.
static LaneMask lanes_carried_over(const WarpTracker *tracker, const Instruction *instruction,
                                   LaneMask mask) {
    bool branched = tracker->action == ACTION_BRANCH && tracker->guard;
    LaneMask stayed = tracker->active;
    if (branched || tracker->action == ACTION_EXIT)
        stayed &= ~tracker->guard;
    if (instruction->pc == tracker->next_pc)
        return stayed || !branched ? stayed : tracker->guard;
    bool same_lanes = mask ? (mask & tracker->guard) != 0 : !stayed;
    return branched && same_lanes ? tracker->guard : 0;
}

void tracker_advance(WarpTracker *tracker, const Instruction *instruction, bool may_be_guarded,
                     Record *record) {
    LaneMask mask = record->guard;
    record->active = mask;
    if (may_be_guarded)
        record->active |= lanes_carried_over(tracker, instruction, mask) & ~tracker->exited;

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
