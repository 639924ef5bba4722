// A sub-core: wakes warps when their operands are ready, and issues from those whose pipe is free.
#include "sim/core/state.h"

#include <string.h>

// An instruction's operands are read in the three cycles after it issues (Huerta et al., MICRO
// 2025). If a bank is booked for longer, the next instruction has to wait.
enum { READ_WINDOW = 3 };

enum { SOURCE_WARP_LINES = 4 };

static Cycle cycles_closed_before(const Gate *gate, Cycle time) {
    return gate->closed_in_all -
           (max_u64(gate->closed_until, time) - max_u64(gate->closed_from, time));
}

// The gate is open at `now`, and closed from the next cycle.
static void close_gate(Gate *gate, Cycle now, Cycle until) {
    gate->closed_from = now + 1;
    gate->closed_until = max_u64(until, now + 1);
    gate->closed_in_all += gate->closed_until - gate->closed_from;
}

// The pipe stays open while no more than `backlog` of work is left in it.
static void occupy_pipe(const Warp *warp, unsigned pipe, Tick interval, Tick backlog, Cycle now) {
    Subcore *subcore = warp->subcore;
    Gate *gate = &subcore->pipes[pipe];
    gate->free = max_u64(gate->free, ticks_of(now)) + interval;
    if (warp->logged)
        log_pipe(warp->grid->log, subcore->index, resource_of_pipe(pipe), gate->free - interval,
                 gate->free);
    if (gate->free < ticks_of(now + 1) + backlog)
        return;
    close_gate(gate, now, (gate->free - backlog) >> TICK_BITS);
    subcore->closed_pipes |= (unsigned)bit(pipe);
}

// An FP64 unit of too few lanes to divide serves the sub-cores in the order that they come. Returns
// when it starts on this instruction.
static Cycle take_turn(const Warp *warp, const Op *op, Cycle now) {
    Sm *sm = warp->subcore->sm;
    Gate *gate = &warp->subcore->pipes[op->use.pipe];
    Tick start = gate->free = max_u64(sm->fp64_unit_free, ticks_of(now));
    occupy_pipe(warp, op->use.pipe, op->use.interval / op->use.sharers, 0, now);
    sm->fp64_unit_free = gate->free;
    return start >> TICK_BITS;
}

// A pipe to the load/store unit is closed while its queue is full, which has no known end.
void subcore_set_queue_full(Subcore *subcore, Unit pipe, bool full, Cycle now) {
    Gate *gate = &subcore->pipes[pipe];
    if (full) {
        close_gate(gate, now, NEVER);
        subcore->closed_pipes |= (unsigned)bit(pipe);
    } else {
        Cycle opens = max_u64(now, gate->closed_from);
        gate->closed_in_all -= gate->closed_until - opens;
        gate->closed_until = opens;
        subcore->due = min_u64(subcore->due, next_issue_cycle(subcore, gate->closed_until));
    }
}

void subcore_set_priority(const Warp *warp, unsigned priority) {
    Subcore *subcore = warp->subcore;
    WarpMask mask = bit(warp->position);
    for (unsigned level = 0; level < PRIORITIES; level++)
        subcore->of_priority[level] =
            (subcore->of_priority[level] & ~mask) | (level == priority ? mask : 0);
    subcore->raised = (subcore->raised & ~mask) | (priority ? mask : 0);
}

static WarpMask most_urgent(const Subcore *subcore, WarpMask ready) {
    unsigned level = PRIORITIES - 1;
    while (level && !(ready & subcore->of_priority[level]))
        level--;
    return level ? ready & subcore->of_priority[level] : ready;
}

void subcore_hold_tensor_pipe(Subcore *subcore, Tick free, Cycle opens, Cycle now) {
    Gate *gate = &subcore->pipes[UNIT_TENSOR];
    gate->free = free;
    close_gate(gate, now, opens);
    subcore->closed_pipes |= (unsigned)bit(UNIT_TENSOR);
}

void subcore_reset(Subcore *subcore) {
    subcore->due = subcore->alarms.next_soon = subcore->alarms.next_late = NEVER;
    subcore->view.last = LANESIM_NONE;
    subcore->view.last_goes_on = false;
    memset(subcore->reuse_cache, 0, sizeof subcore->reuse_cache);
}

void subcore_wake_at(Subcore *subcore, const Warp *warp, Cycle time) {
    WarpMask mask = bit(warp->position);
    subcore->view.running |= mask;
    if (warp->ending) {
        subcore->ending |= mask;
    } else {
        subcore->wanting[warp->op->use.pipe] |= mask;
        subcore->wanting[warp->op->use.shared_pipe] |= mask;
    }
    alarms_set(&subcore->alarms, warp->position, time, subcore->sm->now);
    subcore->due = min_u64(subcore->due, time);
}

void subcore_block_warp(Subcore *subcore, Warp *warp) {
    warp->blocked = true;
    subcore->view.running &= ~bit(warp->position);
}

static Cycle pipe_closed_before(const Subcore *subcore, const Op *op, Cycle time) {
    return cycles_closed_before(&subcore->pipes[op->use.pipe], time) +
           cycles_closed_before(&subcore->pipes[op->use.shared_pipe], time);
}

static void begin_contending(const Subcore *subcore, Warp *warp) {
    // Issuing would otherwise miss the host's cache on these one after another.
    for (unsigned line = 0; line < SOURCE_WARP_LINES; line++)
        host_prefetch((const char *)warp->source + line * HOST_LINE_BYTES);
    warp->pipe_busy_before = pipe_closed_before(subcore, warp->op, warp->charged);
    warp->bank_busy_before = cycles_closed_before(&subcore->read_ports, warp->charged);
}

static void wake_warps(Subcore *subcore, Cycle now) {
    WarpMask woken = alarms_take(&subcore->alarms, now);
    FOR_EACH_BIT(position, woken & subcore->ending)
        block_retire_warp(subcore->sm, subcore->warps[position], now);
    subcore->eligible |= woken & ~subcore->ending;
    FOR_EACH_BIT(position, woken & ~subcore->ending)
        begin_contending(subcore, subcore->warps[position]);
    subcore->ending &= ~woken;
}

// The eligible warps whose pipes are open. `reopens` gets when the first of the others may be.
static WarpMask ready_warps(Subcore *subcore, Cycle now, Cycle *reopens) {
    *reopens = NEVER;
    if (subcore->read_ports.closed_until > now) {
        *reopens = subcore->eligible ? subcore->read_ports.closed_until : NEVER;
        return 0;
    }
    WarpMask ready = subcore->eligible;
    FOR_EACH_BIT(pipe, subcore->closed_pipes) {
        Cycle until = subcore->pipes[pipe].closed_until;
        WarpMask held = subcore->wanting[pipe] & subcore->eligible & -(WarpMask)(until > now);
        subcore->closed_pipes ^= (unsigned)(until <= now) << pipe;
        ready &= ~held;
        *reopens = min_u64(*reopens, until | -(Cycle)!held);
    }
    return ready;
}

// Only how long each reason held is known, so their order is made up.
static void log_throttling(const Warp *warp, Cycle for_pipe, Cycle for_banks, Cycle now) {
    const Stall reasons[] = {warp->op->throttle, STALL_DISPATCH, STALL_NOT_SELECTED};
    const Cycle ends[] = {warp->charged, warp->charged + for_pipe,
                          warp->charged + for_pipe + for_banks, now};
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        log_warp_event(warp, warp->op, EVENT_STALL, (Interval){ends[i], ends[i + 1]}, reasons[i]);
}

// Shares out the cycles since the warp became eligible, and then charges the issue itself.
static void charge_issue(const Subcore *subcore, Warp *warp, Cycle now) {
    const Op *op = warp->op;
    uint64_t *stalls = op->counters->stalls;
    Cycle waited = now - min_u64(warp->charged, now);
    warp->passed_over += waited;
    Cycle for_pipe = min_u64(pipe_closed_before(subcore, op, now) - warp->pipe_busy_before, waited);
    Cycle for_banks =
        min_u64(cycles_closed_before(&subcore->read_ports, now) - warp->bank_busy_before,
                waited - for_pipe);
    stalls[op->throttle] += for_pipe;
    stalls[STALL_DISPATCH] += for_banks;
    stalls[STALL_NOT_SELECTED] += waited - for_pipe - for_banks;
    if (warp->logged && waited)
        log_throttling(warp, for_pipe, for_banks, now);
    stalls[STALL_SELECTED] += now >= warp->charged; // the second of a pair shares the first's cycle
    warp->charged = now + 1;
}

static void read_operands(Subcore *subcore, const Op *op, unsigned position, Cycle now) {
    BankReads reads = op->bank_reads;
    for (unsigned port = 0; port < REUSE_PORTS; port++) {
        uint32_t key = op->port_keys[port] | position << 16;
        reads -= op->port_reads[port] & -(BankReads)(subcore->reuse_cache[port] == key);
        subcore->reuse_cache[port] = key & -(uint32_t)(op->kept_ports >> port & 1);
    }
    reads <<= now < subcore->banks_shared_until;
    Cycle last_read = 0;
    for (unsigned bank = 0; bank < subcore->banks; bank++, reads >>= 8) {
        Cycle free = max_u64(subcore->bank_free[bank], now) + (reads & 0xff);
        subcore->bank_free[bank] = free;
        last_read = max_u64(last_read, free & -(Cycle)(reads != 0));
    }
    if (last_read > now + READ_WINDOW)
        close_gate(&subcore->read_ports, now, last_read - READ_WINDOW + 1);
}

static void issue(Subcore *subcore, unsigned position, Cycle now) {
    Warp *warp = subcore->warps[position];
    const Op *op = warp->op;
    subcore->eligible &= ~bit(position);
    subcore->wanting[op->use.pipe] &= ~bit(position);
    subcore->wanting[op->use.shared_pipe] &= ~bit(position);
    subcore->view.last = position;
    subcore->view.last_goes_on = !op->yields;
    charge_issue(subcore, warp, now);
    if (op->bank_reads)
        read_operands(subcore, op, position, now);
    Cycle start =
        op->use.queue ? max_u64(subcore->pipes[op->use.pipe].free >> TICK_BITS, now) : now;
    if (op->occupies_own_pipe)
        occupy_pipe(warp, op->use.pipe, op->use.interval, (Tick)op->use.queue * op->use.interval,
                    now);
    else if (op->use.sharers)
        start = take_turn(warp, op, now);
    if (op->use.shared_pipe != UNIT_NONE)
        occupy_pipe(warp, op->use.shared_pipe, op->use.shared_interval, 0, now);
    warp_issue(warp, now, start);
}

bool subcore_step(Subcore *subcore, Cycle now) {
    const Sm *sm = subcore->sm;
    Cycle again = NEVER;
    unsigned memory_pipes = subcore->memory_pipes_used; // that have had this cycle's instruction
    for (unsigned slot = subcore->slots_used; slot < sm->config->sm_issue_width; slot++) {
        wake_warps(subcore, now);
        WarpMask ready = ready_warps(subcore, now, &again);
        FOR_EACH_BIT(pipe, memory_pipes) {
            again = ready & subcore->wanting[pipe] ? now + 1 : again;
            ready &= ~subcore->wanting[pipe];
        }
        if (!ready)
            break;
        ready = subcore->raised ? most_urgent(subcore, ready) : ready;
        uint32_t position = sm->plugins
                                ? plugins_pick(subcore, ready, now)
                                : sm->pick_warp(&sm->scheduler->node, &subcore->view, ready);
        if (position != LANESIM_NONE) {
            const Op *op = subcore->warps[position]->op;
            if (op->acts_in_order && sm->stores_held) {
                subcore->slots_used = slot;
                subcore->memory_pipes_used = memory_pipes;
                return false;
            }
            memory_pipes |=
                subcore->issue_mask && goes_to_lsu(op) ? (unsigned)bit(op->use.pipe) : 0;
            issue(subcore, position, now);
        } else if (sm->plugins && plugins_is_parked(subcore)) {
            break;
        }
        again = subcore->eligible ? now + 1 : NEVER;
    }
    subcore->slots_used = subcore->memory_pipes_used = 0;
    again = min_u64(again, alarms_next(&subcore->alarms));
    subcore->due = next_issue_cycle(subcore, max_u64(again, now + 1));
    return true;
}
