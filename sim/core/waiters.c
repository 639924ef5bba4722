// Instructions that wait for what other warps will do. One with a result holds only that, as a load
// does, and its warp goes on until it needs it. Any other holds its warp.
#include "sim/core/state.h"

#include <inttypes.h>

Mbarrier *find_mbarrier(Block *block, uint32_t address) {
    ARRAY_FOR_EACH(TimedMbarrier, barrier, &block->lists.mbarriers) {
        if (barrier->address == address)
            return &barrier->state;
    }
    ARRAY_PUSH(&block->lists.mbarriers, (TimedMbarrier){address, 0});
    return &block->lists.mbarriers.items[block->lists.mbarriers.count - 1].state;
}

static unsigned blocks_behind(const Waiter *waiter) {
    unsigned behind = 0;
    for (uint64_t rank = 0; rank < volume(waiter->warp->grid->launch->cluster); rank++)
        behind += waiter->warp->block->cluster_arrivals[rank] < waiter->wanted;
    return behind;
}

static bool take_columns(Sm *sm, Block *block, uint64_t columns) {
    if (columns > sm->config->tmem_columns - sm->columns)
        return false;
    sm->columns += columns;
    block->columns += columns;
    Counters *counters = block->grid->counters;
    counters->most_tmem_columns = max_u64(counters->most_tmem_columns, sm->columns);
    return true;
}

static bool take_registers(Warp *warp, uint64_t registers) {
    uint64_t available = warp->block->spare_registers + warp->registers;
    if (registers > available)
        return false;
    warp->block->spare_registers = available - registers;
    warp->registers = registers;
    return true;
}

// Takes what it wants, if that is there.
static bool satisfy(Sm *sm, const Waiter *waiter, Cycle now) {
    Warp *warp = waiter->warp;
    switch (waiter->op->action) {
    case ACTION_MBARRIER_WAIT:
        return mbarrier_has_passed(*find_mbarrier(warp->block, waiter->address), waiter->wanted);
    case ACTION_CLUSTER_WAIT:
        return !blocks_behind(waiter);
    case ACTION_GROUP_MMA_WAIT:
        return tensor_groups_done(warp, waiter->wanted) != NEVER;
    case ACTION_AWAIT_LAST_KERNEL:
        return warp->grid->kernel->prior_done <= now;
    case ACTION_TAKE_COLUMNS:
        return take_columns(sm, warp->block, waiter->wanted);
    case ACTION_SET_REGISTERS:
        return take_registers(warp, waiter->wanted);
    default:
        if (warp->copies_landed < waiter->wanted) {
            if (warp->copies_awaited <= warp->copies_landed)
                warp->copies_awaited = waiter->wanted;
            return false;
        }
        signal_mbarrier_at(sm, warp->block, waiter->address, waiter->update, now + 1);
        return true;
    }
}

static bool holds_result(const Op *op) {
    return op->action == ACTION_MBARRIER_WAIT && op->results.count;
}

static bool holds_warp(const Op *op) {
    return !holds_result(op) && op->action != ACTION_SIGNAL_AFTER_COPIES;
}

static void hold(const Waiter *waiter) {
    Warp *warp = waiter->warp;
    slot_hold(&warp->slots[SLOT_UNFINISHED]);
    for (unsigned i = 0; holds_result(waiter->op) && i < waiter->op->results.count; i++)
        slot_hold(&warp->slots[waiter->op->results.ids[i]]);
    if (holds_warp(waiter->op))
        warp->hold = HOLD_WAITER;
}

static Stall stall_of_waiter(const Op *op) {
    if (op->action == ACTION_CLUSTER_WAIT || op->action == ACTION_AWAIT_LAST_KERNEL)
        return STALL_BARRIER;
    return op->action == ACTION_MBARRIER_WAIT ? STALL_MBARRIER : STALL_ALLOCATION;
}

static void release(const Waiter *waiter, Cycle now) {
    Warp *warp = waiter->warp;
    const Op *op = waiter->op;
    Cycle time = now + op->use.latency;
    slot_release(&warp->slots[SLOT_UNFINISHED], now + 1, WAIT_MBARRIER);
    for (unsigned i = 0; holds_result(op) && i < op->results.count; i++)
        slot_release(&warp->slots[op->results.ids[i]], time, WAIT_MBARRIER);
    if (holds_warp(op)) {
        warp->hold = HOLD_NONE;
        if (op->action == ACTION_GROUP_MMA_WAIT)
            warp_delay(warp, max_u64(time, tensor_groups_done(warp, waiter->wanted)), STALL_GMMA);
        else
            warp_delay(warp, time, stall_of_waiter(op));
    }
    warp_nudge(warp);
}

void waiters_review(Sm *sm, Block *block, Cycle now) {
    size_t kept = 0;
    ARRAY_FOR_EACH(const Waiter, waiter, &block->lists.waiters) {
        if (satisfy(sm, waiter, now))
            release(waiter, now);
        else
            block->lists.waiters.items[kept++] = *waiter;
    }
    block->lists.waiters.count = kept;
}

void waiter_add(Waiter waiter, Cycle now) {
    Sm *sm = waiter.warp->subcore->sm;
    Block *block = waiter.warp->block;
    if (!satisfy(sm, &waiter, now)) {
        hold(&waiter);
        ARRAY_PUSH(&block->lists.waiters, waiter);
    } else if (waiter.op->action == ACTION_SET_REGISTERS) {
        waiters_review(sm, block, now); // it may have given some up
    }
}

void waiters_review_all(Sm *sm, Cycle now) {
    for (Block *block = sm->blocks; block < sm->blocks + sm->config->sm_max_blocks; block++)
        waiters_review(sm, block, now);
}

// In a pair, only the block that asked for the columns is charged for them.
void free_columns(Sm *sm, Block *block, uint64_t columns, Cycle now) {
    columns = min_u64(columns, block->columns);
    block->columns -= columns;
    sm->columns -= columns;
    if (columns)
        waiters_review_all(sm, now);
}

bool waiter_describe(const Warp *warp, Text *text) {
    const Sm *sm = warp->subcore->sm;
    ARRAY_FOR_EACH(const Waiter, waiter, &warp->block->lists.waiters) {
        const Op *op = waiter->op;
        if (waiter->warp != warp || op->action == ACTION_SIGNAL_AFTER_COPIES)
            continue;
        text_add(text, ", at PC 0x%04" PRIx64 " (%s): ", op->pc, op->instruction->text);
        if (op->action == ACTION_MBARRIER_WAIT)
            mbarrier_describe(*find_mbarrier(warp->block, waiter->address), waiter->address, text);
        else if (op->action == ACTION_CLUSTER_WAIT)
            text_add(text, "waits at the cluster's barrier for %u blocks", blocks_behind(waiter));
        else if (op->action == ACTION_AWAIT_LAST_KERNEL)
            text_add(text, "waits for the launch that it depends on to end");
        else if (op->action == ACTION_GROUP_MMA_WAIT)
            text_add(text, "waits for the rest of its warpgroup to issue their MMAs");
        else if (op->action == ACTION_TAKE_COLUMNS)
            text_add(text,
                     "waits for %" PRIu64 " columns of tensor memory, of which %" PRIu64
                     " are free",
                     waiter->wanted, sm->config->tmem_columns - sm->columns);
        else
            text_add(text, "waits for %" PRIu64 " registers a thread, and can have %" PRIu64,
                     waiter->wanted, warp->registers + warp->block->spare_registers);
        return true;
    }
    return false;
}
