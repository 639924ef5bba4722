// Block barriers. The SM counts arrivals one at a time, and lets the warps go when enough have
// come.
#include "sim/core/state.h"

static unsigned warps_needed(const Block *block, const Barrier *barrier) {
    return barrier->expected ? barrier->expected : block->unfinished_warps;
}

static void release(Sm *sm, Block *block, Barrier *barrier, Cycle now) {
    Cycle time = max_u64(sm->barrier_unit_free, now) + sm->config->sm_barrier_latency;
    uint64_t waiting = barrier->waiting;
    *barrier = (Barrier){0};
    block->barriers_ambiguous |= barrier == &block->barriers[UNNAMED_BARRIER];
    FOR_EACH_BIT(index, waiting) {
        Warp *warp = block->lists.warps.items[index];
        warp->hold = HOLD_NONE;
        warp_delay(warp, time, STALL_BARRIER);
        warp_nudge(warp);
    }
}

// Where a capture does not name its barriers, several may be counted as one or one as two, and the
// count can go wrong. The program did finish, so if all its warps are waiting, they are let go.
static void release_if_miscounted(Sm *sm, Block *block, Cycle now) {
    if (!block->barriers_ambiguous)
        return;
    uint64_t waiting = 0;
    FOR_EACH_BIT(id, block->barriers_used)
        waiting |= block->barriers[id].waiting;
    if (count_bits(waiting) < block->unfinished_warps)
        return;
    FOR_EACH_BIT(id, block->barriers_used)
        release(sm, block, &block->barriers[id], now);
}

static void count_arrival(Sm *sm, Cycle now) {
    sm->barrier_unit_free = max_u64(sm->barrier_unit_free, now) + sm->config->sm_barrier_interval;
}

static void arrive(Warp *warp, unsigned id, uint64_t threads, bool waits, Cycle now) {
    Sm *sm = warp->subcore->sm;
    Block *block = warp->block;
    Barrier *barrier = &block->barriers[id];
    uint64_t warps = divide_up(min_u64(threads, MAX_BLOCK_THREADS), warp->grid->launch->lanes);
    unsigned expected = warps == block->lists.warps.count ? 0 : (unsigned)warps;
    if (id == UNNAMED_BARRIER && (!waits || (barrier->arrived && barrier->expected != expected)))
        block->barriers_ambiguous = true;

    count_arrival(sm, now);
    block->barriers_used |= (uint32_t)bit(id);
    block->barriers_ambiguous |= block->barriers_used > bit(UNNAMED_BARRIER); // and a named one
    barrier->expected = expected;
    barrier->arrived++;
    if (waits) {
        barrier->waiting |= bit(warp->index);
        warp->hold = HOLD_BARRIER;
    }
    if (barrier->arrived >= warps_needed(block, barrier))
        release(sm, block, barrier, now);
    else
        release_if_miscounted(sm, block, now);
}

void barrier_issue(Warp *warp, const Record *record, Cycle now) {
    if (warp->is_formed) {
        count_arrival(warp->subcore->sm, now);
        return;
    }
    unsigned id = (unsigned)min_u64(record_operand(record, OPERAND_BARRIER_ID), UNNAMED_BARRIER);
    uint64_t threads = record_operand(record, OPERAND_BARRIER_THREADS);
    if (warp->op->action == ACTION_BARRIER_ARRIVE) {
        arrive(warp, id, threads, false, now);
        return;
    }
    warp->parked |= warp->op->ignores_mask ? low_bits(MAX_LANES) : record->active;
    warp->barrier = (uint8_t)id;
    warp->barrier_threads = threads;
}

// The paths of a split warp reach a barrier one by one. The warp has arrived when no other is left
// to run.
void barrier_check_parked(Warp *warp, Cycle now) {
    bool others_run_next =
        !warp->ending && (warp->live & ~warp->parked) && !(warp->active & warp->parked);
    if (others_run_next || warp->hold != HOLD_NONE)
        return;
    warp->parked = 0;
    if (!warp->ending)
        arrive(warp, warp->barrier, warp->barrier_threads, true, now);
}

// A warp that has exited no longer holds up the rest of its block.
void barrier_warp_finished(Warp *warp, Cycle now) {
    Sm *sm = warp->subcore->sm;
    Block *block = warp->block;
    block->unfinished_warps--;
    FOR_EACH_BIT(id, block->barriers_used) {
        Barrier *barrier = &block->barriers[id];
        if (barrier->arrived && barrier->arrived >= warps_needed(block, barrier))
            release(sm, block, barrier, now);
    }
    release_if_miscounted(sm, block, now);
}

void barrier_describe(const Warp *warp, Text *text) {
    const Barrier *barrier = &warp->block->barriers[warp->barrier];
    if (warp->barrier == UNNAMED_BARRIER)
        text_add(text, "waits at a block barrier");
    else
        text_add(text, "waits at block barrier %u", warp->barrier);
    text_add(text, ", where %u of %u warps have arrived", barrier->arrived,
             warps_needed(warp->block, barrier));
}
