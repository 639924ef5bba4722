// For a source whose split warps switch paths to hide the wait for memory. Each path then has its
// own view of the warp's slots: it waits only for those that its own lanes have made busy.
#include "sim/core/state.h"

static SlotOwners *owners_of(const Warp *warp, SlotId slot) {
    return &warp->slot_owners[slot];
}

static void claim(const Warp *warp, SlotList list, SlotOwners owners, Cycle now) {
    for (unsigned i = 0; i < list.count; i++) {
        Slot slot = warp->slots[list.ids[i]];
        SlotOwners *known = owners_of(warp, list.ids[i]);
        if (!slot_is_held(slot) && slot_time(slot) <= now)
            *known = (SlotOwners){0};
        known->lanes |= owners.lanes;
        known->loading |= owners.loading;
    }
}

void interleaving_issue(const Warp *warp, const Op *op, const Record *record, Cycle now) {
    LaneMask lanes = op->use.pipe == UNIT_UNIFORM ? warp->live : record->guard;
    bool loads =
        goes_to_lsu(op) && record->addresses.lanes && record->addresses.space != SPACE_SHARED;
    claim(warp, op->results, (SlotOwners){lanes, loads ? lanes : 0}, now);
    claim(warp, op->sources, (SlotOwners){lanes, 0}, now);
}

Slot interleaving_latest(const Warp *warp) {
    Slot latest = 0;
    for (unsigned i = 0; i < warp->op->waits.count; i++) {
        SlotId slot = warp->op->waits.ids[i];
        latest =
            max_u64(latest, owners_of(warp, slot)->lanes & warp->active ? warp->slots[slot] : 0);
    }
    return latest;
}

static bool waits_for_memory(const Warp *warp) {
    for (unsigned i = 0; i < warp->op->waits.count; i++) {
        SlotId slot = warp->op->waits.ids[i];
        if (slot_is_held(warp->slots[slot]) && (owners_of(warp, slot)->loading & warp->active))
            return true;
    }
    return false;
}

// While all its paths are stalled it is idle, and so has time to turn to whichever is ready first.
void interleaving_find_path(Warp *warp) {
    const Sm *sm = warp->subcore->sm;
    LaneMask first = warp->active;
    for (LaneMask stalled = 0; (warp->active & ~stalled) && waits_for_memory(warp);) {
        Path path;
        stalled |= warp->active;
        warp->grid->source->ops->avoid(warp->source, stalled, &path);
        warp->op = &warp->grid->ops[path.instruction];
        warp->active = path.active;
    }
    if (warp->active != first && !warp->blocked)
        warp_delay(warp, warp->ready + sm->config->sm_jump_latency, STALL_BRANCH_RESOLVING);
    // Another path's load has woken it, which was no sooner than now.
    if (warp->blocked)
        warp_delay(warp, sm->now, STALL_LONG_SCOREBOARD);
}
