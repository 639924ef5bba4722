#include "sim/core/state.h"
#include "sim/rules/atomics.h"
#include "sim/rules/passes.h"

#include <string.h>

// An instruction that has entered the pipe. Its index is the token of its requests.
typedef struct {
    Warp *warp; // whose place another may take while a write is on its way
    SmGrid *grid;
    const Op *op;
    Cycle issued, began, done;
    uint32_t incarnation;
    uint32_t unanswered; // requests, plus one while it is still making them
    SlotId counted_in[COUNTER_COUNT];
    WaitKind wait_kind;
    ReturnQueue *queue; // or NULL
    uint32_t next_in_queue;
    uint32_t pipe_cycles;
    bool is_load; // of global or local memory
} PendingAccess;

static AccessKind access_kind(const Op *op) {
    switch (op->action) {
    case ACTION_STORE:
        return ACCESS_STORE;
    case ACTION_ATOMIC:
        return ACCESS_ATOMIC;
    case ACTION_REDUCE:
        return ACCESS_REDUCE;
    default:
        return ACCESS_LOAD;
    }
}

static bool returns_data(const Op *op) {
    return op->action != ACTION_STORE && op->action != ACTION_REDUCE;
}

// A warp does not wait for its writes, unless it counts them or comes to a fence.
static bool awaits_answer(const Op *op) {
    return returns_data(op) || op->counted_by;
}

static void count_latency(Counters *counters, Cycle latency) {
    uint64_t beyond_first = latency >> FIRST_LATENCY_BITS;
    counters->loads_by_latency[min_u64(highest_bit(2 * beyond_first + 1), LATENCY_BUCKETS - 1)]++;
    counters->load_latency += latency;
}

// As far as its warp can tell, the instruction is over at `time`.
static void finish(const PendingAccess *access, Cycle time) {
    Warp *warp = access->warp;
    if (access->is_load)
        count_latency(access->grid->counters, time - access->issued);
    release_slots(warp, access->op->results, time, access->wait_kind);
    slot_release(&warp->slots[SLOT_ACCESSES], time, access->wait_kind);
    for (unsigned counter = 0; counter < COUNTER_COUNT; counter++) {
        if (access->counted_in[counter])
            slot_release(&warp->slots[access->counted_in[counter]], time, WAIT_LONG);
    }
    if (warp->logged && access->op->action == ACTION_ASYNC_COPY)
        log_warp_event(warp, access->op, EVENT_COPY, (Interval){access->began, time}, 0);
    if (access->op->action == ACTION_ASYNC_COPY && ++warp->copies_landed == warp->copies_awaited)
        waiters_review(warp->subcore->sm, warp->block, time);
    warp_nudge(warp);
}

static Cycle latency_after_pipe(const Config *config, const Op *op, Space space) {
    if (space == SPACE_NONE)
        return config->lsu_shuffle_latency - 1; // the first cycle was spent on the way to the pipe
    if (space == SPACE_SHARED)
        return config->shared_latency - 1;
    return config->l1_latency - 1 +
           (op->instruction->through_texture_unit ? config->lsu_texture_latency : 0);
}

static void forget(Lsu *lsu, uint32_t token) {
    ((PendingAccess *)pool_at(&lsu->pending, token))->grid->accesses--;
    pool_give_back(&lsu->pending, token);
}

static void join_return_queue(Lsu *lsu, uint32_t token) {
    PendingAccess *access = pool_at(&lsu->pending, token);
    ReturnQueue *queue = access->queue =
        &lsu->return_queues[(uint32_t)(access->warp - lsu->sm->warps) %
                            (uint32_t)lsu->config->l1_return_queues];
    access->next_in_queue = NO_INDEX;
    if (queue->first == NO_INDEX)
        queue->first = token;
    else
        ((PendingAccess *)pool_at(&lsu->pending, queue->last))->next_in_queue = token;
    queue->last = token;
}

// Those that have waited for an earlier miss follow it no faster than they entered the pipe.
static void return_in_order(Lsu *lsu, ReturnQueue *queue) {
    while (queue->first != NO_INDEX) {
        uint32_t token = queue->first;
        const PendingAccess *access = pool_at(&lsu->pending, token);
        if (access->unanswered)
            return;
        queue->last_returned = max_u64(access->done, queue->last_returned + access->pipe_cycles);
        queue->first = access->next_in_queue;
        finish(access, queue->last_returned);
        forget(lsu, token);
    }
}

static void answer_one(Lsu *lsu, uint32_t token) {
    PendingAccess *access = pool_at(&lsu->pending, token);
    if (--access->unanswered)
        return;
    if (access->queue) {
        return_in_order(lsu, access->queue);
        return;
    }
    Warp *warp = access->warp;
    if (awaits_answer(access->op)) {
        finish(access, access->done);
    } else if (access->grid->program->has_fence && warp->resident &&
               warp->incarnation == access->incarnation) {
        slot_release(&warp->slots[SLOT_WRITES], access->done, WAIT_LONG);
        warp_nudge(warp);
    }
    forget(lsu, token);
}

static void on_loaded(void *context, uint32_t token, Cycle when) {
    Lsu *lsu = context;
    PendingAccess *access = pool_at(&lsu->pending, token);
    access->done =
        max_u64(access->done, when + latency_after_pipe(lsu->config, access->op, SPACE_GLOBAL));
    answer_one(lsu, token);
}

static void on_written(void *context, uint32_t token, Cycle when) {
    Lsu *lsu = context;
    PendingAccess *access = pool_at(&lsu->pending, token);
    // A write that is counted reports back through the same stages as a load's data.
    Cycle way_back =
        access->op->counted_by ? latency_after_pipe(lsu->config, access->op, SPACE_GLOBAL) : 0;
    access->done = max_u64(access->done, when + way_back);
    Account *account = access->grid->account;
    account->last_write_done = max_u64(account->last_write_done, when);
    answer_one(lsu, token);
}

static void on_bulk_answered(void *context, uint32_t token, unsigned sectors, Cycle when) {
    const Lsu *lsu = context;
    tma_answered(&lsu->sm->tma, token, sectors, when);
}

static void on_fetched(void *context, uint32_t token, Cycle when) {
    const Lsu *lsu = context;
    fetches_receive(lsu->sm, token, when);
}

static AccessPipe make_pipe(const Config *config, Unit unit) {
    AccessPipe pipe = {
        .unit = unit, .queues = NEW_ARRAY(AccessQueue, config->sm_subcores), .due = NEVER};
    for (uint64_t i = 0; i < config->sm_subcores; i++)
        pipe.queues[i] =
            (AccessQueue){.ring = NEW_ARRAY(QueuedAccess, config->lsu_queue), .first_ready = NEVER};
    return pipe;
}

static void free_pipe(const Config *config, AccessPipe *pipe) {
    for (AccessQueue *queue = pipe->queues; queue < pipe->queues + config->sm_subcores; queue++) {
        for (uint64_t i = 0; i < config->lsu_queue; i++)
            free(queue->ring[i].lines.items);
        free(queue->ring);
    }
    free(pipe->queues);
}

void lsu_init(Lsu *lsu, Sm *sm, NodeHooks *hooks) {
    const Config *config = sm->config;
    *lsu = (Lsu){.sm = sm,
                 .config = config,
                 .main = make_pipe(config, UNIT_LSU),
                 .shared = make_pipe(config, UNIT_SHARED),
                 .pending = POOL_OF(PendingAccess),
                 .return_queues = NEW_ARRAY(ReturnQueue, config->l1_return_queues + 1)};
    for (uint64_t i = 0; i < config->l1_return_queues; i++)
        lsu->return_queues[i].first = NO_INDEX;
    l1_init(&lsu->l1, hooks, &sm->node,
            (L1Client){on_loaded, on_written, on_bulk_answered, on_fetched, lsu});
}

void lsu_free(Lsu *lsu) {
    free_pipe(lsu->config, &lsu->main);
    free_pipe(lsu->config, &lsu->shared);
    free(lsu->return_queues);
    pool_free(&lsu->pending);
    l1_free(&lsu->l1);
}

static void plan_shared(const Lsu *lsu, QueuedAccess *access, const Addresses *addresses) {
    const Config *config = lsu->config;
    const Instruction *instruction = access->op->instruction;
    const SmGrid *grid = access->warp->grid;
    const Launch *launch = grid->launch;
    BankCost cost = shared_bank_cost(config, instruction, addresses, access->op->memo);
    access->passes = shared_passes(config, instruction, launch->lanes, cost);
    SharedAccessCounters *counted = &grid->counters->shared[access_kind(access->op)];
    counted->requests++;
    counted->passes += cost.passes;
    access->op->counters->passes += cost.passes;
    access->op->counters->conflicts += cost.conflicts;
    counted->conflicts += cost.conflicts;
    if (lane_address(addresses, lowest_bit(addresses->lanes)) >> RANK_SHIFT &&
        volume(launch->cluster) > 1)
        access->remote_bytes = (uint64_t)count_bits(addresses->lanes) * instruction->access_bytes;
}

static void plan_cached(const Lsu *lsu, QueuedAccess *access, const Record *record,
                        const Addresses *addresses) {
    const Sm *sm = lsu->sm;
    const Config *config = lsu->config;
    unsigned bytes = (unsigned)max_u64(access->op->instruction->access_bytes, 1);
    LineAccess lines[MAX_COALESCED_LINES];
    unsigned count = 0;
    if (access->space == SPACE_LOCAL && access->warp->is_formed) {
        count = formed_coalesce_local(access->warp, record->formed, addresses, bytes, lines);
    } else if (access->space == SPACE_LOCAL) {
        uint64_t place = sm->node.id * config->sm_max_warps + (uint64_t)(access->warp - sm->warps);
        count = coalesce_local(addresses, bytes, access->warp->grid->launch->lanes,
                               local_memory_base(place), lines);
    } else {
        count = coalesce(addresses, bytes, lines);
    }
    LineAccess *kept = ARRAY_RESERVE(&access->lines, count);
    for (unsigned i = 0; i < count; i++) {
        kept[i] = lines[i];
        l1_expect(&lsu->l1, lines[i].line);
    }
    access->lines.count = count;
    access->policy = (CachePolicy)record_operand(record, OPERAND_CACHE_POLICY);
    access->passes =
        cached_passes(config, access->op->instruction, addresses, lines, count, access->op->memo);
}

static void plan(const Lsu *lsu, QueuedAccess *access, const Record *record) {
    const Instruction *instruction = access->op->instruction;
    Addresses used;
    const Addresses *addresses = addresses_used(instruction, &record->addresses, &used);
    access->passes = 1;
    access->remote_bytes = 0;
    access->lines.count = 0;
    access->space = instruction->space;
    if (access->op->action == ACTION_EXCHANGE)
        access->passes =
            exchange_passes(instruction, record_operand(record, OPERAND_DISTINCT_VALUES));
    if (!addresses->lanes || access->op->action == ACTION_EXCHANGE)
        return;
    access->space = addresses->space;
    if (access->space == SPACE_SHARED)
        plan_shared(lsu, access, addresses);
    else
        plan_cached(lsu, access, record, addresses);
}

void lsu_submit(Lsu *lsu, Warp *warp, const Op *op, const Record *record, Cycle now) {
    AccessPipe *pipe = op->use.pipe == UNIT_SHARED ? &lsu->shared : &lsu->main;
    AccessQueue *queue = &pipe->queues[warp->subcore->index];
    uint64_t place = queue->first + queue->count++;
    QueuedAccess *access =
        &queue->ring[place < lsu->config->lsu_queue ? place : place - lsu->config->lsu_queue];
    if (queue->count == lsu->config->lsu_queue)
        subcore_set_queue_full(warp->subcore, pipe->unit, true, now);
    Tick start = max_u64(queue->address_unit_free, ticks_of(now + 1));
    queue->address_unit_free = start + op->use.interval;
    access->warp = warp;
    access->op = op;
    warp->grid->accesses++;
    access->issued = now;
    access->ready = cycle_at(start);
    queue->first_ready = min_u64(queue->first_ready, access->ready);

    plan(lsu, access, record);

    hold_slots(warp, op->results);
    hold_slots(warp, op->sources);
    slot_hold(&warp->slots[SLOT_ACCESSES]);
    bool copies = op->action == ACTION_ASYNC_COPY;
    warp->copies_issued += copies;
    memset(access->counted_in, 0, sizeof access->counted_in);
    FOR_EACH_BIT(counter, copies ? bit(COUNTER_GLOBAL) : op->counted_by) {
        access->counted_in[counter] = open_counter_slot(warp, (unsigned)counter);
        slot_hold(&warp->slots[access->counted_in[counter]]);
    }
    if (!pipe->stopped)
        pipe->due = min_u64(pipe->due, max_u64(access->ready, pipe->free));
}

// The queue whose first instruction has been ready longest, or NULL if all are empty.
static AccessQueue *next_queue(const Lsu *lsu, const AccessPipe *pipe) {
    AccessQueue *next = NULL;
    Cycle earliest = NEVER;
    for (AccessQueue *queue = pipe->queues; queue < pipe->queues + lsu->config->sm_subcores;
         queue++) {
        next = queue->first_ready < earliest ? queue : next;
        earliest = min_u64(earliest, queue->first_ready);
    }
    return next;
}

static uint32_t begin_access(Lsu *lsu, const QueuedAccess *access) {
    uint32_t token = pool_take(&lsu->pending);
    bool on_chip = access->space == SPACE_SHARED || access->space == SPACE_NONE;
    *(PendingAccess *)pool_at(&lsu->pending, token) =
        (PendingAccess){.warp = access->warp,
                        .grid = access->warp->grid,
                        .op = access->op,
                        .issued = access->issued,
                        .began = access->ready,
                        .is_load = access->lines.count && access_kind(access->op) == ACCESS_LOAD,
                        .incarnation = access->warp->incarnation,
                        .unanswered = 1,
                        .counted_in = {access->counted_in[0], access->counted_in[1]},
                        .wait_kind = on_chip ? WAIT_SHORT : WAIT_LONG};
    if (!awaits_answer(access->op) && access->warp->grid->program->has_fence)
        slot_hold(&access->warp->slots[SLOT_WRITES]);
    if (lsu->config->l1_return_queues && !on_chip && returns_data(access->op))
        join_return_queue(lsu, token);
    return token;
}

static EvictionPriority priority_of(const QueuedAccess *access, uint64_t line) {
    EvictionPriority priority = policy_priority(access->policy, line * LINE_BYTES);
    return priority != EVICT_NORMALLY ? priority : access->op->instruction->eviction;
}

// Returns false if the L1 cannot take them all yet.
static bool send_lines(Lsu *lsu, AccessPipe *pipe, const QueuedAccess *access, uint32_t token,
                       Cycle now) {
    const SmGrid *grid = access->warp->grid;
    Counters *counters = grid->counters;
    AccessKind kind = access_kind(access->op);
    CachedAccessCounters *counted =
        access->space == SPACE_LOCAL ? &counters->local[kind] : &counters->global[kind];
    PendingAccess *pending = pool_at(&lsu->pending, token);
    const Instruction *instruction = access->op->instruction;
    bool updates = is_atomic(instruction);
    if (lsu->l1.sent)
        lsu->l1.origin = origin_of(access->warp, access->op);
    for (; pipe->lines_done < access->lines.count; pipe->lines_done++) {
        uint64_t before = counted->sectors;
        LineAccess line = access->lines.items[pipe->lines_done];
        Requester requester = {grid->owner, token, (uint8_t)priority_of(access, line.line), 0};
        if (updates) {
            requester.flags |= (uint8_t)(instruction->atomic_operands << ATOMIC_OPERANDS_SHIFT);
            requester.repeats = (uint8_t)atomic_repeats(instruction, line);
        }
        L1Outcome outcome =
            l1_access(&lsu->l1, kind, instruction->bypasses_l1, line, requester, now, counted);
        access->op->counters->sectors += counted->sectors - before;
        if (outcome == L1_FULL)
            return false;
        pending->unanswered += outcome == L1_PENDING;
    }
    counted->requests += access->lines.count != 0;
    if (updates)
        l1_hold_port(
            &lsu->l1, grid->owner,
            atomic_overhead(lsu->config, instruction, access->lines.items, access->lines.count));
    return true;
}

// MMAs book their reads far ahead. Other passes alternate with those, and put later MMAs back.
// Returns the time that passes of `length` then take.
static Tick among_operands(Lsu *lsu, Tick start, Tick length) {
    Tick shared = min_u64(length, lsu->operands_until - min_u64(start, lsu->operands_until));
    lsu->operands_until += shared;
    return length + shared;
}

static void leave_pipe(Lsu *lsu, AccessPipe *pipe, AccessQueue *queue, uint32_t token, Cycle now) {
    const Config *config = lsu->config;
    const QueuedAccess *access = &queue->ring[queue->first];
    Warp *warp = access->warp;
    PendingAccess *pending = pool_at(&lsu->pending, token);
    Cycle pass_cycles = pipe->unit == UNIT_SHARED ? 1 : config->l1_pass_cycles;
    Cycle length = access->passes * pass_cycles;
    pending->pipe_cycles = (uint32_t)length;
    Cycle start = max_u64(pipe->free, now);
    pipe->free = start + cycle_at(among_operands(lsu, ticks_of(start), ticks_of(length)));
    Cycle last_pass = pipe->free - pass_cycles;
    Resource resource = pending->wait_kind == WAIT_SHORT ? RESOURCE_SHARED : RESOURCE_L1;
    warp->grid->counters->busy[resource] += ticks_of(length);
    if (warp->logged)
        log_pipe(warp->grid->log, WHOLE_SM, resource, ticks_of(start), ticks_of(pipe->free));

    if (queue->count-- == config->lsu_queue)
        subcore_set_queue_full(warp->subcore, pipe->unit, false, now);
    queue->first = queue->first + 1 == config->lsu_queue ? 0 : queue->first + 1;
    queue->first_ready = queue->ring[queue->first].ready | -(Cycle)!queue->count;

    release_slots(warp, access->op->sources, now + config->lsu_operand_latency - 1,
                  pending->wait_kind);
    if (access->remote_bytes) // there and back, for the data or for word that they have arrived
        last_pass = pending->done =
            cross_cluster_link(lsu->sm, warp->grid, access->remote_bytes, last_pass) +
            2 * config->cluster_latency;
    if (access->op->action == ACTION_EXCHANGE)
        last_pass += exchange_delay(config, access->op->instruction, access->passes);
    if (returns_data(access->op)) {
        pending->done = max_u64(pending->done,
                                last_pass + latency_after_pipe(config, access->op, access->space));
    } else {
        pending->done = max_u64(pending->done, pipe->free);
        if (!awaits_answer(access->op))
            finish(pending, pipe->free);
    }
    answer_one(lsu, token);
    warp_nudge(warp);
}

// What a bulk copy leaves of a cycle goes to the next borrower, if nothing else has come between.
static Tick banks_free(const Lsu *lsu) {
    return cycle_at(lsu->lent_until) == lsu->main.free ? lsu->lent_until : ticks_of(lsu->main.free);
}

Cycle lsu_read_operand(Lsu *lsu, const SmGrid *grid, uint64_t bytes, Cycle now) {
    const Config *config = lsu->config;
    Tick length = ticks_of(bytes * config->l1_pass_cycles) / (config->shared_banks * WORD_BYTES);
    lsu->operands_until =
        max_u64(max_u64(lsu->operands_until, banks_free(lsu)), ticks_of(now)) + length;
    grid->counters->busy[RESOURCE_SHARED] += length;
    if (grid->log)
        log_pipe(grid->log, WHOLE_SM, RESOURCE_SHARED, lsu->operands_until - length,
                 lsu->operands_until);
    return cycle_at(lsu->operands_until);
}

Cycle lsu_copy_in_bulk(Lsu *lsu, const SmGrid *grid, uint64_t bytes, Cycle now) {
    Tick length = ticks_of(bytes) / lsu->config->tma_bank_bytes;
    Tick start = max_u64(banks_free(lsu), ticks_of(now));
    lsu->lent_until = start + among_operands(lsu, start, length);
    lsu->main.free = cycle_at(lsu->lent_until);
    grid->counters->busy[RESOURCE_SHARED] += length;
    return lsu->main.free;
}

static void step_pipe(Lsu *lsu, AccessPipe *pipe, Cycle now) {
    if (!pipe->stopped && pipe->due > now)
        return;
    AccessQueue *queue = pipe->stopped ? pipe->stopped : next_queue(lsu, pipe);
    const QueuedAccess *access = &queue->ring[queue->first];
    uint32_t token = pipe->stopped ? pipe->stopped_token : begin_access(lsu, access);
    pipe->due = NEVER;
    if (!send_lines(lsu, pipe, access, token, now)) {
        pipe->stopped = queue;
        pipe->stopped_token = token;
        return;
    }
    pipe->stopped = NULL;
    pipe->lines_done = 0;
    leave_pipe(lsu, pipe, queue, token, now);
    queue = next_queue(lsu, pipe);
    if (queue)
        pipe->due = max_u64(queue->first_ready, pipe->free);
}

void lsu_step(Lsu *lsu, Cycle now) {
    while (l1_next_reply(&lsu->l1) <= now)
        l1_receive(&lsu->l1);
    if (lsu->l1.write_due <= now)
        l1_send_write(&lsu->l1);
    step_pipe(lsu, &lsu->main, now);
    if (lsu->shared.due <= now)
        step_pipe(lsu, &lsu->shared, now);
}

bool lsu_at_rest(const Lsu *lsu) {
    return !next_queue(lsu, &lsu->main) && !next_queue(lsu, &lsu->shared) &&
           !pool_in_use(&lsu->pending) && l1_at_rest(&lsu->l1);
}
