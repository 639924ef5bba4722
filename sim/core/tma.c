#include "sim/core/state.h"
#include "sim/rules/box.h"

// Requests that are made in one step, and sectors that are passed on to other SMs in one message.
enum { REQUEST_BATCH = 4, MULTICAST_BATCH = 32, LARGEST_COPY = 1 << 20 };

typedef struct {
    BoxWalk box;
    Warp *warp; // until the copy has no more use for it
    SmGrid *grid;
    const Op *op;
    LanesimOrigin origin;
    BulkKind kind;
    CachePolicy policy;
    Cycle accepted, ready, done;
    uint64_t bytes;
    uint32_t mbarrier, multicast;
    bool paired;
    uint64_t shared_bytes_left, signalled_bytes;
    uint32_t sectors_to_pass_on;
    uint32_t unanswered; // requests, plus one while it is still making them
    uint32_t next;
    SlotId group; // of one that writes global memory
} Copy;

void tma_init(Tma *tma, Sm *sm) {
    *tma = (Tma){.sm = sm, .copies = POOL_OF(Copy), .first = NO_INDEX, .due = NEVER};
}

static void plan_next_step(Tma *tma) {
    bool can_go = tma->first != NO_INDEX && tma->outstanding < tma->sm->config->tma_max_requests;
    tma->due = can_go ? max_u64(((const Copy *)pool_at(&tma->copies, tma->first))->ready, tma->free)
                      : NEVER;
}

void tma_submit(Tma *tma, Warp *warp, const Op *op, const Record *record, Cycle now) {
    const Sm *sm = tma->sm;
    const Config *config = sm->config;
    Cycle accepted = max_u64(now, warp->next_bulk_copy);
    warp->next_bulk_copy = accepted + config->tma_issue_interval;
    warp_delay(warp, accepted, STALL_TMA);
    uint32_t token = pool_take(&tma->copies);
    Copy *copy = pool_at(&tma->copies, token);
    *copy = (Copy){
        .box = box_walk(record->operands, record->operand_count),
        .warp = warp,
        .grid = warp->grid,
        .op = op,
        .origin = origin_of(warp, op),
        .accepted = accepted,
        .kind = record_copy_kind(record),
        .policy = (CachePolicy)(record_operand(record, OPERAND_COPY_KIND) >> 32),
        .ready = accepted + config->tma_latency +
                 (op->instruction->reads_descriptor ? config->tma_descriptor_latency : 0),
        .mbarrier = (uint32_t)record_operand(record, OPERAND_MBARRIER),
        .multicast = (uint16_t)record_operand(record, OPERAND_MULTICAST),
        .paired = op->instruction->paired,
        .shared_bytes_left = min_u64(record_operand(record, OPERAND_SHARED_BYTES), LARGEST_COPY),
        .signalled_bytes = min_u64(record_operand(record, OPERAND_SIGNALLED_BYTES), LARGEST_COPY),
        .unanswered = 1,
        .next = NO_INDEX};
    copy->bytes = copy->shared_bytes_left;
    slot_hold(&warp->slots[SLOT_UNFINISHED]);
    if (copy->kind == BULK_STORE || copy->kind == BULK_REDUCE) {
        copy->group = open_counter_slot(warp, COUNTER_GLOBAL);
        slot_hold(&warp->slots[copy->group]);
    }
    if (tma->first == NO_INDEX)
        tma->first = token;
    else
        ((Copy *)pool_at(&tma->copies, tma->last))->next = token;
    tma->last = token;
    copy->grid->counters->bulk_copies++;
    copy->grid->accesses++;
    plan_next_step(tma);
}

static void use_banks(Sm *sm, Copy *copy, uint64_t bytes, Cycle now) {
    bytes = min_u64(bytes, copy->shared_bytes_left);
    copy->shared_bytes_left -= bytes;
    copy->done =
        max_u64(copy->done, bytes ? lsu_copy_in_bulk(&sm->lsu, copy->grid, bytes, now) : now);
}

static void pass_on(Sm *sm, Copy *copy, Cycle now) {
    const Block *block = copy->warp->block;
    FOR_EACH_BIT(rank, copy->sectors_to_pass_on ? copy->multicast & ~bit(block->rank) : 0) {
        Message message = {.kind = MESSAGE_MULTICAST_DATA, .words = copy->sectors_to_pass_on};
        send_to_block(sm, block, (unsigned)rank, &message, now);
        copy->grid->counters->multicast_bytes += (uint64_t)copy->sectors_to_pass_on * SECTOR_BYTES;
    }
    copy->sectors_to_pass_on = 0;
}

// For a pair, each receiver's signal goes to whichever of its two blocks the address names.
static void signal_delivery(Sm *sm, const Copy *copy) {
    const Block *block = copy->warp->block;
    unsigned named = rank_at(copy->mbarrier, block->rank) % MAX_CLUSTER_BLOCKS;
    FOR_EACH_BIT(rank,
                 copy->multicast ? copy->multicast : bit(copy->paired ? block->rank : named)) {
        unsigned signalled = copy->paired ? ((unsigned)rank & ~1U) | (named & 1) : (unsigned)rank;
        signal_mbarrier_at(sm, block, in_block_of_rank(copy->mbarrier, signalled, block->rank),
                           (MbarrierUpdate){.bytes = -(int32_t)copy->signalled_bytes},
                           copy->done + 1);
    }
}

// The warp need stay only until the copy has no more use for its block.
static void release_warp(Copy *copy) {
    if (copy->warp->logged)
        log_warp_event(copy->warp, copy->op, EVENT_COPY, (Interval){copy->accepted, copy->done},
                       copy->bytes);
    if (copy->group)
        slot_release(&copy->warp->slots[copy->group], copy->done, WAIT_LONG);
    slot_release(&copy->warp->slots[SLOT_UNFINISHED], copy->done, WAIT_LONG);
    warp_nudge(copy->warp);
    copy->warp = NULL;
}

static void answer_one(Tma *tma, uint32_t token, Cycle now) {
    Copy *copy = pool_at(&tma->copies, token);
    if (--copy->unanswered)
        return;
    if (copy->warp) {
        use_banks(tma->sm, copy, copy->shared_bytes_left, now); // what lay outside the tensor
        pass_on(tma->sm, copy, now);
        signal_delivery(tma->sm, copy);
        release_warp(copy);
    }
    copy->grid->accesses--;
    pool_give_back(&tma->copies, token);
}

void tma_answered(Tma *tma, uint32_t token, unsigned sectors, Cycle now) {
    Sm *sm = tma->sm;
    Copy *copy = pool_at(&tma->copies, token);
    if (copy->kind == BULK_LOAD) {
        use_banks(sm, copy, (uint64_t)sectors * SECTOR_BYTES, now);
        copy->sectors_to_pass_on += sectors;
        if (copy->sectors_to_pass_on >= MULTICAST_BATCH)
            pass_on(sm, copy, now);
    } else if (copy->kind != BULK_PREFETCH) {
        Account *account = copy->grid->account;
        account->last_write_done = max_u64(account->last_write_done, now);
    }
    answer_one(tma, token, now);
    if (tma->outstanding-- == sm->config->tma_max_requests) {
        tma->free = max_u64(tma->free, now + 1);
        plan_next_step(tma);
    }
}

static void request_line(Tma *tma, Copy *copy, uint32_t token, Cycle now) {
    static const AccessKind kinds[] = {[BULK_LOAD] = ACCESS_LOAD,
                                       [BULK_STORE] = ACCESS_STORE,
                                       [BULK_REDUCE] = ACCESS_REDUCE,
                                       [BULK_PREFETCH] = ACCESS_LOAD,
                                       [BULK_TO_BLOCK] = ACCESS_LOAD};
    Sm *sm = tma->sm;
    Counters *counters = copy->grid->counters;
    LineAccess access = box_next(&copy->box);
    uint64_t bytes = (uint64_t)count_bits(access.words) * WORD_BYTES;
    if (copy->group)
        use_banks(sm, copy, bytes, now);
    *(copy->group ? &counters->bulk_bytes_written : &counters->bulk_bytes_read) += bytes;
    sm->lsu.l1.origin = copy->origin;
    EvictionPriority priority = policy_priority(copy->policy, access.line * LINE_BYTES);
    l1_send_bulk(
        &sm->lsu.l1, kinds[copy->kind], access,
        (Requester){copy->grid->owner, token, (uint8_t)priority, copy->kind == BULK_REDUCE},
        copy->group ? copy->done : now);
    copy->unanswered++;
    tma->outstanding++;
    counters->busy[RESOURCE_TMA] += TICKS_PER_CYCLE;
}

void tma_step(Tma *tma, Cycle now) {
    Sm *sm = tma->sm;
    uint32_t token = tma->first;
    Copy *copy = pool_at(&tma->copies, token);
    tma->free = now;
    for (; tma->free < now + REQUEST_BATCH && !box_is_done(&copy->box) &&
           tma->outstanding < sm->config->tma_max_requests;
         tma->free++)
        request_line(tma, copy, token, tma->free);
    // Writes go no faster than the port takes them.
    tma->free =
        max_u64(max_u64(tma->free, now + 1), copy->group ? cycle_at(sm->lsu.l1.out_free) : 0);
    if (box_is_done(&copy->box)) {
        tma->first = copy->next;
        copy->done = max_u64(copy->done, tma->free);
        if (copy->kind == BULK_TO_BLOCK)
            copy->done = cross_cluster_link(sm, copy->grid, copy->shared_bytes_left, now);
        else if (copy->kind != BULK_LOAD)
            release_warp(copy);
        answer_one(tma, token, now);
    }
    plan_next_step(tma);
}
