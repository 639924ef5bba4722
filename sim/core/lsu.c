#include "sim/core/state.h"
#include "sim/rules/banks.h"
#include "sim/rules/coalesce.h"

#include <string.h>

// Each resident warp has its own stretch of local memory, far from any global address.
#define LOCAL_MEMORY_BASE (UINT64_C(1) << 62)
enum { LOCAL_WARP_BITS = 31 };

// An instruction that has entered the pipe. Its index is the token of its requests.
typedef struct {
    Warp *warp;
    const Op *op;
    Cycle done;
    uint32_t incarnation;
    uint32_t unanswered; // requests, plus one while it is still making them
    SlotId group;
    WaitKind wait_kind;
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

static void hold_slots(Warp *warp, SlotList list) {
    for (unsigned i = 0; i < list.count; i++)
        slot_hold(&warp->slots[list.ids[i]]);
}

static void release_slots(Warp *warp, SlotList list, Cycle time, WaitKind kind) {
    for (unsigned i = 0; i < list.count; i++)
        slot_release(&warp->slots[list.ids[i]], time, kind);
}

// As far as its warp can tell, the instruction is over at `time`.
static void finish(const PendingAccess *access, Cycle time) {
    Warp *warp = access->warp;
    release_slots(warp, access->op->results, time, access->wait_kind);
    slot_release(&warp->slots[SLOT_ACCESSES], time, access->wait_kind);
    if (access->group) {
        slot_release(&warp->slots[access->group], time, WAIT_LONG);
        warp->copies_landed++;
        waiters_review(warp->subcore->sm, warp->block, time);
    }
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

static void answer_one(Lsu *lsu, uint32_t token) {
    PendingAccess *access = pool_at(&lsu->pending, token);
    if (--access->unanswered)
        return;
    Warp *warp = access->warp;
    if (returns_data(access->op)) {
        finish(access, access->done);
    } else if (lsu->sm->kernel->program.has_fence && warp->resident &&
               warp->incarnation == access->incarnation) {
        slot_release(&warp->slots[SLOT_WRITES], access->done, WAIT_LONG);
        warp_nudge(warp);
    }
    pool_give_back(&lsu->pending, token);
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
    access->done = max_u64(access->done, when);
    lsu->sm->kernel->last_write_done = max_u64(lsu->sm->kernel->last_write_done, when);
    answer_one(lsu, token);
}

static void on_bulk_answered(void *context, uint32_t token, unsigned sectors, Cycle when) {
    const Lsu *lsu = context;
    tma_answered(&lsu->sm->tma, token, sectors, when);
}

void lsu_init(Lsu *lsu, Sm *sm) {
    const Config *config = sm->config;
    *lsu = (Lsu){.sm = sm,
                 .config = config,
                 .queues = NEW_ARRAY(AccessQueue, config->sm_subcores),
                 .pending = POOL_OF(PendingAccess),
                 .due = NEVER};
    l1_init(&lsu->l1, config, sm->network, sm->node, sm->counters,
            (L1Client){on_loaded, on_written, on_bulk_answered, lsu});
    for (uint64_t i = 0; i < config->sm_subcores; i++)
        lsu->queues[i].ring = NEW_ARRAY(QueuedAccess, config->lsu_queue);
}

void lsu_free(Lsu *lsu) {
    for (AccessQueue *queue = lsu->queues; queue < lsu->queues + lsu->config->sm_subcores;
         queue++) {
        for (uint64_t i = 0; i < lsu->config->lsu_queue; i++)
            free(queue->ring[i].lines.items);
        free(queue->ring);
    }
    free(lsu->queues);
    pool_free(&lsu->pending);
    l1_free(&lsu->l1);
}

static void plan_shared(const Lsu *lsu, QueuedAccess *access, const Addresses *addresses) {
    AccessKind kind = access_kind(access->op);
    BankRule rule = kind == ACCESS_LOAD ? BANKS_SHARED
                    : kind == ACCESS_STORE || access->op->instruction->combines_lanes
                        ? BANKS_CACHED
                        : BANKS_ATOMIC;
    BankCost cost = bank_cost(addresses, access->op->instruction->access_bytes,
                              (unsigned)lsu->config->shared_banks, rule);
    SharedAccessCounters *counted = &lsu->sm->counters->shared[kind];
    counted->requests++;
    counted->passes += cost.passes;
    counted->conflicts += cost.conflicts;
    access->passes = cost.passes;
    if (lane_address(addresses, lowest_bit(addresses->lanes)) >> RANK_SHIFT &&
        volume(lsu->sm->kernel->program.launch->cluster) > 1)
        access->remote_bytes =
            (uint64_t)count_bits(addresses->lanes) * access->op->instruction->access_bytes;
}

// The L1 looks up several lines in a pass, and its data is in the same banks as shared memory.
static void plan_cached(const Lsu *lsu, QueuedAccess *access, const Addresses *addresses) {
    const Sm *sm = lsu->sm;
    const Config *config = lsu->config;
    unsigned bytes = (unsigned)max_u64(access->op->instruction->access_bytes, 1);
    LineAccess lines[MAX_COALESCED_LINES];
    unsigned count = 0;
    uint64_t data_passes = 0;
    if (access->space == SPACE_LOCAL) {
        uint64_t place = sm->node * config->sm_max_warps + (uint64_t)(access->warp - sm->warps);
        count = coalesce_local(addresses, bytes, sm->kernel->program.launch->lanes,
                               LOCAL_MEMORY_BASE + (place << LOCAL_WARP_BITS), lines);
        data_passes = divide_up(bytes, WORD_BYTES);
    } else {
        count = coalesce(addresses, bytes, lines);
        data_passes =
            bank_cost(addresses, bytes, (unsigned)config->shared_banks, BANKS_CACHED).passes;
    }
    memcpy(ARRAY_RESERVE(&access->lines, count), lines, count * sizeof *lines);
    access->lines.count = count;
    access->passes = (unsigned)max_u64(data_passes, divide_up(count, config->l1_tags_per_pass));
}

static void plan(const Lsu *lsu, QueuedAccess *access, const Addresses *addresses) {
    const Instruction *instruction = access->op->instruction;
    Addresses used;
    if (addresses->lanes & ~low_bits(instruction->address_lanes)) {
        used = *addresses;
        used.lanes &= low_bits(instruction->address_lanes);
        addresses = &used;
    }
    access->passes = 1;
    access->remote_bytes = 0;
    access->lines.count = 0;
    access->space = instruction->space;
    if (!addresses->lanes || access->op->action == ACTION_EXCHANGE)
        return;
    access->space = addresses->space;
    if (access->space == SPACE_SHARED)
        plan_shared(lsu, access, addresses);
    else
        plan_cached(lsu, access, addresses);
}

void lsu_submit(Lsu *lsu, Warp *warp, const Op *op, const Record *record, Cycle now) {
    AccessQueue *queue = &lsu->queues[warp->subcore->index];
    QueuedAccess *access =
        &queue->ring[(queue->first + queue->count++) % (unsigned)lsu->config->lsu_queue];
    if (queue->count == lsu->config->lsu_queue)
        subcore_set_queue_full(warp->subcore, true, now);
    Tick start = max_u64(queue->address_unit_free, ticks_of(now + 1));
    queue->address_unit_free = start + op->interval;
    access->warp = warp;
    access->op = op;
    access->ready = cycle_at(start);
    access->group = 0;
    plan(lsu, access, &record->addresses);

    hold_slots(warp, op->results);
    hold_slots(warp, op->sources);
    slot_hold(&warp->slots[SLOT_ACCESSES]);
    if (op->action == ACTION_ASYNC_COPY) {
        access->group = (SlotId)(lsu->sm->kernel->program.first_group_slot +
                                 warp->groups_committed % COPY_GROUPS);
        slot_hold(&warp->slots[access->group]);
        warp->copies_issued++;
    }
    if (!lsu->stopped)
        lsu->due = min_u64(lsu->due, max_u64(access->ready, lsu->pipe_free));
}

// The queue whose first instruction has been ready longest, or NULL if all are empty.
static AccessQueue *next_queue(const Lsu *lsu) {
    AccessQueue *next = NULL;
    for (AccessQueue *queue = lsu->queues; queue < lsu->queues + lsu->config->sm_subcores;
         queue++) {
        if (queue->count &&
            (!next || queue->ring[queue->first].ready < next->ring[next->first].ready))
            next = queue;
    }
    return next;
}

static uint32_t begin_access(Lsu *lsu, const QueuedAccess *access) {
    uint32_t token = pool_take(&lsu->pending);
    bool on_chip = access->space == SPACE_SHARED || access->space == SPACE_NONE;
    *(PendingAccess *)pool_at(&lsu->pending, token) =
        (PendingAccess){.warp = access->warp,
                        .op = access->op,
                        .incarnation = access->warp->incarnation,
                        .unanswered = 1,
                        .group = access->group,
                        .wait_kind = on_chip ? WAIT_SHORT : WAIT_LONG};
    if (!returns_data(access->op) && lsu->sm->kernel->program.has_fence)
        slot_hold(&access->warp->slots[SLOT_WRITES]);
    lsu->lines_done = 0;
    return token;
}

// Returns false if the L1 cannot take them all yet.
static bool send_lines(Lsu *lsu, const QueuedAccess *access, uint32_t token, Cycle now) {
    Counters *counters = lsu->sm->counters;
    AccessKind kind = access_kind(access->op);
    CachedAccessCounters *counted =
        access->space == SPACE_LOCAL ? &counters->local[kind] : &counters->global[kind];
    PendingAccess *pending = pool_at(&lsu->pending, token);
    for (; lsu->lines_done < access->lines.count; lsu->lines_done++) {
        L1Outcome outcome = l1_access(&lsu->l1, kind, access->op->instruction->bypasses_l1,
                                      access->lines.items[lsu->lines_done], token, now, counted);
        if (outcome == L1_FULL)
            return false;
        pending->unanswered += outcome == L1_PENDING;
    }
    counted->requests += access->lines.count != 0;
    return true;
}

static void leave_pipe(Lsu *lsu, AccessQueue *queue, uint32_t token, Cycle now) {
    const Config *config = lsu->config;
    const QueuedAccess *access = &queue->ring[queue->first];
    Warp *warp = access->warp;
    PendingAccess *pending = pool_at(&lsu->pending, token);
    Cycle length = access->passes * config->l1_pass_cycles;
    Cycle last_pass = max_u64(lsu->pipe_free, now) + length - config->l1_pass_cycles;
    lsu->pipe_free = max_u64(lsu->pipe_free, now) + length;
    lsu->sm->counters->busy[pending->wait_kind == WAIT_SHORT ? RESOURCE_SHARED : RESOURCE_L1] +=
        ticks_of(length);

    if (queue->count-- == config->lsu_queue)
        subcore_set_queue_full(warp->subcore, false, now);
    queue->first = queue->first + 1 == config->lsu_queue ? 0 : queue->first + 1;

    release_slots(warp, access->op->sources, now + config->lsu_operand_latency - 1,
                  pending->wait_kind);
    if (access->remote_bytes) // there and back, for the data or for word that they have arrived
        last_pass = pending->done = cross_cluster_link(lsu->sm, access->remote_bytes, last_pass) +
                                    2 * config->cluster_latency;
    if (returns_data(access->op)) {
        pending->done = max_u64(pending->done,
                                last_pass + latency_after_pipe(config, access->op, access->space));
    } else {
        pending->done = max_u64(pending->done, lsu->pipe_free);
        finish(pending, lsu->pipe_free); // a warp does not wait for its writes, except at a fence
    }
    answer_one(lsu, token);
    warp_nudge(warp);
}

static Cycle lend_banks(Lsu *lsu, Tick length, Cycle now) {
    // What is left of a cycle goes to the next borrower, if nothing else has come between.
    Tick start =
        cycle_at(lsu->lent_until) == lsu->pipe_free ? lsu->lent_until : ticks_of(lsu->pipe_free);
    lsu->lent_until = max_u64(start, ticks_of(now)) + length;
    lsu->pipe_free = cycle_at(lsu->lent_until);
    lsu->sm->counters->busy[RESOURCE_SHARED] += length;
    return lsu->pipe_free;
}

Cycle lsu_read_operand(Lsu *lsu, uint64_t bytes, Cycle now) {
    const Config *config = lsu->config;
    return lend_banks(
        lsu, ticks_of(bytes * config->l1_pass_cycles) / (config->shared_banks * WORD_BYTES), now);
}

Cycle lsu_copy_in_bulk(Lsu *lsu, uint64_t bytes, Cycle now) {
    return lend_banks(lsu, ticks_of(bytes) / lsu->config->tma_bank_bytes, now);
}

void lsu_step(Lsu *lsu, Cycle now) {
    while (l1_next_reply(&lsu->l1) <= now)
        l1_receive(&lsu->l1);
    if (!lsu->stopped && lsu->due > now)
        return;
    AccessQueue *queue = lsu->stopped ? lsu->stopped : next_queue(lsu);
    const QueuedAccess *access = &queue->ring[queue->first];
    uint32_t token = lsu->stopped ? lsu->stopped_token : begin_access(lsu, access);
    lsu->due = NEVER;
    if (!send_lines(lsu, access, token, now)) {
        lsu->stopped = queue;
        lsu->stopped_token = token;
        return;
    }
    lsu->stopped = NULL;
    leave_pipe(lsu, queue, token, now);
    queue = next_queue(lsu);
    if (queue)
        lsu->due = max_u64(queue->ring[queue->first].ready, lsu->pipe_free);
}

bool lsu_at_rest(const Lsu *lsu) {
    return !next_queue(lsu) && !pool_in_use(&lsu->pending) && l1_at_rest(&lsu->l1);
}
