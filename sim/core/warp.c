// One warp's way through its instructions: what each does when it issues, and what the next one
// has to wait for.
#include "sim/core/state.h"

enum { LONGEST_SLEEP_NS = 1000000 };

// A fence beyond the block follows the SM's earlier writes to the L2.
static void start_fence(Warp *warp, Scope scope, Sm *sm, Cycle now) {
    Cycle start = max_u64(now, sm->fence_unit_free);
    sm->fence_unit_free = start + sm->config->fence_interval;
    if (scope != SCOPE_BLOCK)
        start = max_u64(start, l1_writes_gone(&sm->lsu.l1));
    warp_delay(warp, start, STALL_MEMBAR);
    warp->hold = HOLD_FENCE;
    warp->fence_scope = (uint8_t)scope;
}

// A fence within the block is pipelined with another that follows it. One beyond the block makes
// its round trip while the warp's accesses make theirs.
static bool await_fence(Warp *warp, const Config *config) {
    bool block_scope = warp->fence_scope == SCOPE_BLOCK;
    if (block_scope && !warp->ending && warp->op->action == ACTION_FENCE)
        return true;
    Slot earlier = max_u64(warp->slots[SLOT_ACCESSES], block_scope ? 0 : warp->slots[SLOT_WRITES]);
    if (slot_is_held(earlier))
        return false;
    Cycle start = warp->charged - 1;
    Cycle trip = warp->fence_scope == SCOPE_DEVICE ? config->fence_device_latency
                                                   : config->fence_system_latency;
    warp_delay(warp,
               block_scope ? max_u64(slot_time(earlier), start) + config->fence_block_latency
                           : max_u64(slot_time(earlier), start + trip),
               STALL_MEMBAR);
    return true;
}

static bool await_counters(Warp *warp, const Program *program) {
    for (unsigned index = 0; index < COUNTER_COUNT; index++) {
        for (Counter *counter = &warp->counters[index]; counter->done < counter->awaited;
             counter->done++) {
            Slot slot =
                warp->slots[program->counter_slots[index] + counter->done % ring_size(index)];
            if (slot_is_held(slot))
                return false;
            warp_delay(warp, slot_time(slot),
                       index == COUNTER_GLOBAL ? STALL_LONG_SCOREBOARD : STALL_SHORT_SCOREBOARD);
        }
    }
    return true;
}

// Returns whether that may take a wait.
static bool leave_pending(Counter *counter, uint64_t most) {
    counter->awaited = max_u64(counter->awaited, counter->issued - min_u64(counter->issued, most));
    return counter->done < counter->awaited;
}

static bool clear_hold(Warp *warp, const Sm *sm) {
    bool cleared = (warp->hold == HOLD_FENCE && await_fence(warp, sm->config)) ||
                   (warp->hold == HOLD_COUNTERS && await_counters(warp, warp->grid->program));
    if (cleared)
        warp->hold = HOLD_NONE;
    return cleared;
}

static bool await_operands(Warp *warp) {
    if (warp->grid->interleaves && !warp->parked)
        interleaving_find_path(warp);
    const Op *op = warp->op;
    if (op->code_line != warp->code_line && !fetches_await_code(warp))
        return false;
    if (op->action == ACTION_COUNTER_WAIT) {
        for (unsigned counter = 0; counter < COUNTER_COUNT; counter++)
            leave_pending(&warp->counters[counter], op->instruction->amounts[counter]);
        if (!await_counters(warp, warp->grid->program))
            return false;
    }
    Slot latest = 0;
    for (unsigned i = 0; i < op->waits.count; i++)
        latest = max_u64(latest, warp->slots[op->waits.ids[i]]);
    if (warp->grid->interleaves)
        latest = interleaving_latest(warp);
    if (slot_is_held(latest))
        return false;
    warp_delay(warp, slot_time(latest) + (latest ? op->use.wait_margin : 0), slot_stall(latest));
    return !op->reads_constant || fetches_await_constant(warp);
}

// A warp keeps its registers until its loads have returned and its stores have left.
static bool await_drain(Warp *warp) {
    Slot latest = max_u64(warp->slots[SLOT_ACCESSES], warp->slots[SLOT_UNFINISHED]);
    if (slot_is_held(latest))
        return false;
    warp_delay(warp, max_u64(slot_time(latest), warp->charged), STALL_DRAIN);
    return true;
}

static void wake_when_ready(Warp *warp) {
    Subcore *subcore = warp->subcore;
    if (subcore->issue_mask)
        warp_delay(warp, next_issue_cycle(subcore, warp->ready),
                   warp->ending ? STALL_DRAIN : STALL_WAIT);
    subcore_wake_at(subcore, warp, warp->ready);
}

void warp_schedule(Warp *warp) {
    Subcore *subcore = warp->subcore;
    if ((warp->hold == HOLD_NONE || clear_hold(warp, subcore->sm)) &&
        (!warp->is_formed || formed_may_go_on(warp)) &&
        (warp->ending ? await_drain(warp) : await_operands(warp))) {
        warp->blocked = false;
        wake_when_ready(warp);
    } else {
        subcore_block_warp(subcore, warp);
    }
}

static bool peek(Warp *warp) {
    Path path;
    warp->ending = !warp->grid->source->ops->peek(warp->source, &path);
    if (!warp->ending) {
        warp->op = &warp->grid->ops[path.instruction];
        warp->active = path.active;
        warp->is_idle = warp->is_formed && path.blocked;
    }
    return !warp->ending;
}

static void finish(Warp *warp, Cycle now) {
    divergence_switch(&warp->divergence, NULL, 0, warp->live, now, warp->grid->counters);
    barrier_warp_finished(warp, now);
    signals_warp_finished(warp, now);
}

void warp_peek_again(Warp *warp, Cycle now) {
    if (!peek(warp))
        finish(warp, now);
}

void warp_start(Warp *warp, Cycle start) {
    warp->started = warp->ready = warp->charged = next_issue_cycle(warp->subcore, start);
    warp->code_line = NO_CODE_LINE;
    divergence_begin(&warp->divergence, warp->live, warp->started);
    peek(warp);
    warp_schedule(warp);
}

static void set_slots(Warp *warp, SlotList list, Cycle time, WaitKind kind) {
    for (unsigned i = 0; i < list.count; i++)
        slot_busy_until(&warp->slots[list.ids[i]], time, kind);
}

// The ring must have room for the next one.
static void count_one(Warp *warp, unsigned counter) {
    warp->counters[counter].issued++;
    if (leave_pending(&warp->counters[counter], ring_size(counter) - 1))
        warp->hold = HOLD_COUNTERS;
}

static void act_asynchronously(Warp *warp, const Op *op, const Record *record, Sm *sm, Cycle now) {
    switch (op->action) {
    case ACTION_BULK_COPY:
        tma_submit(&sm->tma, warp, op, record, now);
        break;
    case ACTION_GROUP_MMA:
        tensor_issue_group_mma(warp, record, now);
        break;
    case ACTION_GROUP_MMA_WAIT:
        tensor_await_groups(warp, op, record_operand(record, OPERAND_GROUPS_LEFT), now);
        break;
    case ACTION_QUEUED_MMA:
        tensor_queue_mma(warp, op, record, now);
        break;
    case ACTION_TAKE_COLUMNS:
    case ACTION_SET_REGISTERS:
        if (record->operand_count)
            waiter_add((Waiter){.warp = warp, .op = op, .wanted = record->operands[OPERAND_AMOUNT]},
                       now);
        break;
    case ACTION_FREE_COLUMNS:
        free_columns(sm, warp->block, record_operand(record, OPERAND_AMOUNT), now);
        break;
    case ACTION_RELEASE_NEXT_KERNEL:
        block_trigger(sm, warp->block, now);
        break;
    case ACTION_AWAIT_LAST_KERNEL:
        if (warp->grid->kernel->prior_done == NEVER)
            waiter_add((Waiter){.warp = warp, .op = op}, now);
        else
            warp_delay(warp, warp->grid->kernel->prior_done, STALL_BARRIER);
        break;
    default:
        signals_issue(warp, op, record, now);
    }
}

// What an instruction does besides producing a result.
static void act(Warp *warp, const Op *op, const Record *record, Sm *sm, Cycle now) {
    switch (op->action) {
    case ACTION_ASYNC_COMMIT:
        count_one(warp, COUNTER_GLOBAL);
        break;
    case ACTION_ASYNC_WAIT:
        if (leave_pending(&warp->counters[COUNTER_GLOBAL],
                          record_operand(record, OPERAND_GROUPS_LEFT)))
            warp->hold = HOLD_COUNTERS;
        break;
    case ACTION_SET_PRIORITY:
        subcore_set_priority(warp, op->instruction->amounts[0] % PRIORITIES);
        break;
    case ACTION_FENCE:
        start_fence(warp, op->instruction->scope, sm, now);
        break;
    case ACTION_INVALIDATE:
        l1_invalidate(&sm->lsu.l1);
        break;
    case ACTION_BARRIER:
    case ACTION_BARRIER_ARRIVE:
        barrier_issue(warp, record, now);
        break;
    case ACTION_BRANCH:
        warp->grid->counters->divergent_branches +=
            record->guard && record->guard != record->active;
        break;
    case ACTION_EXIT:
        warp->live &= ~record->guard;
        break;
    default:
        if (op->action >= ACTION_MBARRIER_INIT)
            act_asynchronously(warp, op, record, sm, now);
    }
}

// For an instruction whose latency is known when it issues.
static void take_slots(Warp *warp, const Op *op, const Config *config, Cycle now, Cycle start) {
    set_slots(warp, op->results, start + op->use.latency, op->wait_kind);
    if (op->sources.count)
        set_slots(warp, op->sources,
                  (op->use.queue ? start : now) +
                      min_u64(config->lsu_operand_latency, op->use.latency),
                  WAIT_SHORT);
}

static void execute(Warp *warp, const Op *op, const Record *record, Sm *sm, Cycle now,
                    Cycle start) {
    if (goes_to_lsu(op)) {
        lsu_submit(&sm->lsu, warp, op, record, now);
        return;
    }
    if (op->action == ACTION_LOAD && op->use.pipe != UNIT_TMEM)
        start = fetches_load_constants(warp, &record->addresses, start);
    take_slots(warp, op, sm->config, now, start);
    FOR_EACH_BIT(counter, op->counted_by)
        slot_busy_until(&warp->slots[open_counter_slot(warp, (unsigned)counter)],
                        start + op->use.latency, WAIT_SHORT);
    if (op->action != ACTION_COMPUTE)
        act(warp, op, record, sm, now);
}

// The cost of getting from `last` to the warp's next instruction. Going anywhere but to the next in
// memory, or to other lanes, redirects the fetch.
static void follow(Warp *warp, const Op *last, const Record *record, const Config *config,
                   Cycle now) {
    warp_delay(warp, now + last->use.gap, STALL_WAIT);
    if ((warp->op->pc != last->next_pc && !warp->is_idle) ||
        (!(warp->active & record->active) && record->active && warp->active && !last->ignores_mask))
        warp_delay(warp, now + config->sm_jump_latency, STALL_BRANCH_RESOLVING);
    else if (last->use.pipe == UNIT_BRANCH && transfers_control(last->instruction) &&
             !warp->is_idle)
        warp_delay(warp, now + config->sm_branch_latency, STALL_BRANCH_RESOLVING);
    if (last->action == ACTION_SLEEP && last->ignores_mask) {
        warp_delay(warp, now + last->instruction->amounts[0] * config->sm_issue_interval,
                   STALL_SLEEPING);
    } else if (last->action == ACTION_SLEEP && record->guard) {
        uint64_t nanoseconds =
            min_u64(record_operand(record, OPERAND_NANOSECONDS), LONGEST_SLEEP_NS);
        warp_delay(warp, now + cycle_at(ticks_of_picoseconds(config, NS(nanoseconds))),
                   STALL_SLEEPING);
    }
}

static void count_lanes(Warp *warp, const Op *op, LaneMask active, LaneMask guard, Cycle now) {
    Divergence *divergence = &warp->divergence;
    if (active != divergence->active)
        divergence_switch(divergence, op, active, warp->live | active, now, warp->grid->counters);
    op->counters->executed++;
    op->counters->active_lanes += divergence->active_count;
    op->counters->enabled_lanes += guard == active ? divergence->active_count : count_bits(guard);
    divergence->issued++;
    divergence->last = op;
}

// Nothing that a straight instruction computes bears on its timing, so the source runs a whole
// stretch of them later, at once.
static void issue_ahead(Warp *warp, Cycle now, Cycle start) {
    const Op *op = warp->op;
    count_lanes(warp, op, warp->active, warp->active, now);
    warp->deferred++;
    warp->ready = now;
    if (warp->active || op->ignores_mask)
        take_slots(warp, op, warp->subcore->sm->config, now, start);
    warp->op++;
    warp_delay(warp, now + op->use.gap, STALL_WAIT);
    if (warp->op->is_unhindered)
        wake_when_ready(warp);
    else
        warp_schedule(warp);
}

void warp_catch_up(Warp *warp) {
    if (warp->deferred)
        warp->grid->source->ops->catch_up(warp->source, warp->deferred);
    warp->deferred = 0;
}

static void issue_with_record(Warp *warp, Cycle now, Cycle start) {
    Sm *sm = warp->subcore->sm;
    const Op *op = warp->op;
    Record record;
    warp_catch_up(warp);
    warp->grid->source->ops->issue(warp->source, now, &record);
    count_lanes(warp, op, record.active, record.guard, now);
    if (op->region != REGION_NONE)
        divergence_follow_regions(&warp->divergence, op, record.guard, warp->grid->counters);
    if (warp->logged)
        log_issue(warp, op, now, &record);
    if (warp->observed)
        plugins_issue(warp, op, &record, now);
    if (warp->grid->interleaves)
        interleaving_issue(warp, op, &record, now);
    warp->ready = now;
    if (record.guard || op->ignores_mask)
        execute(warp, op, &record, sm, now, start);
    FOR_EACH_BIT(counter, op->counted_by)
        count_one(warp, (unsigned)counter);

    if (peek(warp))
        follow(warp, op, &record, sm->config, now);
    if (warp->parked)
        barrier_check_parked(warp, now);
    if (warp->ending)
        finish(warp, now);
    if (warp->is_formed)
        formed_follow(warp, op, record.formed, now);
    warp_schedule(warp);
}

void warp_issue(Warp *warp, Cycle now, Cycle start) {
    // Other warps can release lanes that are parked, and so change the path that this one is on.
    if (warp->op->is_straight && warp->defers && !warp->parked)
        issue_ahead(warp, now, start);
    else
        issue_with_record(warp, now, start);
}
