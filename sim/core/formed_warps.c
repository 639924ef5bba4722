// For a source that forms warps of its own. The source decides when a warp must wait for other
// threads and when it goes on; this charges the time.
#include "sim/core/state.h"
#include "sim/rules/coalesce.h"

// A compacted warp's lanes change threads, so a change of mask is no split.
static void forget_splits(Warp *warp, Cycle now) {
    if (!warp->grid->source->compacts)
        return;
    if (warp->active != warp->divergence.active) {
        divergence_switch(&warp->divergence, NULL, 0, 0, now, warp->grid->counters);
        divergence_begin(&warp->divergence, warp->active, now);
    }
    warp->live = warp->active;
}

static void resume(Warp *warp, const Op *last, const FormedIssue *issue, Wakeup wakeup, Cycle now) {
    const Sm *sm = warp->subcore->sm;
    const Config *config = sm->config;
    warp_delay(warp, now + 1, STALL_BARRIER);
    if (warp->ending)
        return;
    if (wakeup.from_barrier)
        warp_delay(warp, max_u64(sm->barrier_unit_free, now) + config->sm_barrier_latency,
                   STALL_BARRIER);
    bool jumps = warp->op->pc != last->next_pc || issue->moves_threads;
    if (jumps || issue->forms_again || transfers_control(last->instruction))
        warp_delay(warp,
                   (issue->forms_again ? now : warp->last_issue) +
                       (jumps ? config->sm_jump_latency : config->sm_branch_latency),
                   STALL_BRANCH_RESOLVING);
}

// A collective's results come no sooner than the latency after its last part has issued.
static void delay_results(const Warp *warp, const Op *op, Cycle now) {
    for (unsigned i = 0; i < op->results.count; i++)
        slot_busy_until(&warp->slots[op->results.ids[i]], now + op->use.latency, op->wait_kind);
}

void formed_follow(Warp *warp, const Op *op, const FormedIssue *issue, Cycle now) {
    Block *block = warp->block;
    warp->last_issue = now;
    forget_splits(warp, now);
    ARRAY_FOR_EACH(const Wakeup, wakeup, &issue->woken) {
        Warp *woken = block->lists.warps.items[wakeup->warp];
        const Op *last = woken == warp ? op : woken->op;
        if (woken != warp) {
            if (last == op && !issue->forms_again)
                delay_results(woken, op, now);
            warp_peek_again(woken, now);
            forget_splits(woken, now);
        }
        if (woken != warp || wakeup->from_barrier || issue->forms_again)
            resume(woken, last, issue, *wakeup, now);
    }
    if (issue->moves_threads)
        block->move = (ThreadMove){.is_waiting = true};
    ARRAY_FOR_EACH(const Wakeup, wakeup, &issue->woken)
        warp_nudge(block->lists.warps.items[wakeup->warp]);
}

// A scoreboard belongs to a warp, so threads change warps only when all of the block's results have
// been written. Nothing of the block issues meanwhile, so a warp that has drained stays so.
static bool has_drained(Block *block) {
    ThreadMove *move = &block->move;
    for (; move->drained < block->lists.warps.count; move->drained++) {
        const Warp *warp = block->lists.warps.items[move->drained];
        for (unsigned slot = 0; slot < block->grid->program->slot_count; slot++) {
            if (slot == SLOT_WRITES && warp->ending)
                continue; // It may retire first, and is then not told of them.
            if (slot_is_held(warp->slots[slot]))
                return false;
            move->latest = max_u64(move->latest, warp->slots[slot]);
        }
    }
    return true;
}

bool formed_may_go_on(Warp *warp) {
    Block *block = warp->block;
    ThreadMove *move = &block->move;
    if (move->is_waiting && has_drained(block)) {
        move->is_waiting = false;
        ARRAY_FOR_EACH(Warp *const, entry, &block->lists.warps) {
            Warp *other = *entry;
            if (other->is_idle || other->ending)
                continue;
            warp_delay(other, max_u64(slot_time(move->latest), warp->subcore->sm->now + 1),
                       slot_stall(move->latest));
            if (other != warp)
                warp_nudge(other);
        }
    }
    return warp->ending || (!warp->is_idle && !move->is_waiting);
}

// A thread's local memory stays where it would be with no other warps formed.
unsigned formed_coalesce_local(const Warp *warp, const FormedIssue *issue,
                               const Addresses *addresses, unsigned bytes, LineAccess *lines) {
    const Sm *sm = warp->subcore->sm;
    unsigned count = 0;
    Addresses part = {.space = SPACE_LOCAL};
    for (LaneMask left = addresses->lanes; left;) {
        unsigned home = issue->threads[lowest_bit(left)] / WARP_LANES;
        part.lanes = 0;
        FOR_EACH_BIT(lane, left) {
            unsigned thread = issue->threads[lane];
            if (thread / WARP_LANES != home)
                continue;
            part.lanes |= bit(thread % WARP_LANES);
            part.of_lane[thread % WARP_LANES] = lane_address(addresses, (unsigned)lane);
            left &= ~bit((unsigned)lane);
        }
        const Warp *first =
            warp->block->lists.warps.items[home * WARP_LANES / warp->grid->launch->lanes];
        uint64_t place = sm->node.id * sm->warp_count + (uint64_t)(first - sm->warps);
        count += coalesce_local(&part, bytes, WARP_LANES, local_memory_base(place), lines + count);
    }
    return count;
}
