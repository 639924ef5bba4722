// Asynchronous MMAs. One reads A from shared memory, and then multiplies while it reads B; the next
// one's reads overlap that. Operands wait their turn at the banks like any other access.
#include "sim/config/peaks.h"
#include "sim/core/state.h"

enum { LARGEST_SIDE = 512, LARGEST_OPERAND = 1 << 16 };

typedef struct {
    Tick length; // in the pipe
    uint64_t a_bytes, b_bytes;
} Mma;

static uint64_t side(const Record *record, unsigned operand) {
    return min_u64(record_operand(record, operand), LARGEST_SIDE);
}

static MmaType type_of(const Record *record) {
    return (MmaType)min_u64(record_operand(record, OPERAND_MMA_TYPE), MMA_TYPE_COUNT - 1);
}

static void count_products(Counters *counters, const Record *record) {
    uint64_t products =
        side(record, OPERAND_MMA_M) * side(record, OPERAND_MMA_N) * side(record, OPERAND_MMA_K);
    counters->tensor_products += products;
    counters->async_products[type_of(record)] += products;
}

// `share` of the SM's tensor cores work on it, as if it had `rows`.
static Mma read_mma(const Warp *warp, const Record *record, uint64_t rows, uint64_t share) {
    const Sm *sm = warp->subcore->sm;
    uint64_t area = side(record, OPERAND_MMA_N) * side(record, OPERAND_MMA_K);
    uint64_t rate = tensor_rate(sm->config, type_of(record));
    count_products(warp->grid->counters, record);
    return (Mma){ticks_of(rows * area * sm->config->sm_subcores) / (max_u64(rate, 1) * share),
                 min_u64(record_operand(record, OPERAND_A_BYTES), LARGEST_OPERAND),
                 min_u64(record_operand(record, OPERAND_B_BYTES), LARGEST_OPERAND)};
}

// Returns when the queue has room for another.
static Cycle enqueue(Sm *sm, const SmGrid *grid, unsigned subcore, Mma mma, bool a_comes_first,
                     Cycle now) {
    MmaQueue *queue = subcore == WHOLE_SM ? &sm->mmas : &sm->subcores[subcore].mmas;
    const Config *config = sm->config;
    Cycle a_read = mma.a_bytes ? lsu_read_operand(&sm->lsu, grid, mma.a_bytes, now) : now;
    Cycle b_read = mma.b_bytes ? lsu_read_operand(&sm->lsu, grid, mma.b_bytes, now) : a_read;
    Tick start = max_u64(queue->free, ticks_of(a_comes_first ? a_read : now));
    queue->free = max_u64(start + max_u64(mma.length, ticks_of(config->tensor_async_interval)),
                          ticks_of(b_read));
    if (grid->log)
        log_pipe(grid->log, subcore, RESOURCE_TENSOR, start, queue->free);
    queue->starts[queue->issued++ % config->tensor_queue] = cycle_at(start);
    grid->counters->operand_bytes += mma.a_bytes + mma.b_bytes;
    return queue->starts[queue->issued % config->tensor_queue];
}

void tensor_issue_group_mma(Warp *warp, const Record *record, Cycle now) {
    Subcore *subcore = warp->subcore;
    Sm *sm = subcore->sm;
    Mma mma = read_mma(warp, record, side(record, OPERAND_MMA_M), 1);
    if (mma.length) {
        subcore->mmas.free = max_u64(subcore->mmas.free, subcore->pipes[UNIT_TENSOR].free);
        Cycle opens = enqueue(sm, warp->grid, subcore->index, mma, false, now);
        subcore_hold_tensor_pipe(subcore, subcore->mmas.free, opens, now);
        if (sm->config->tensor_group_takes_banks)
            subcore->banks_shared_until = cycle_at(subcore->mmas.free);
        warp->grid->counters->busy[RESOURCE_TENSOR] += mma.length;
        warp->last_mma_done = cycle_at(subcore->mmas.free) + sm->config->tensor_group_latency;
    }
    if (record_operand(record, OPERAND_ENDS_GROUP)) {
        warp->mma_groups_done[warp->mma_groups++ % MMA_GROUPS] = warp->last_mma_done;
        waiters_review(sm, warp->block, now);
    }
}

Cycle tensor_groups_done(const Warp *warp, uint64_t groups) {
    const BlockLists *lists = &warp->block->lists;
    size_t first = (size_t)warp->index / WARPGROUP_WARPS * WARPGROUP_WARPS;
    Cycle done = 0;
    for (size_t i = first; i < min_u64(first + WARPGROUP_WARPS, lists->warps.count); i++) {
        const Warp *other = lists->warps.items[i];
        if (other->mma_groups < groups && !other->ending)
            return NEVER;
        if (other->mma_groups - groups < MMA_GROUPS)
            done = max_u64(done, other->mma_groups_done[(groups - 1) % MMA_GROUPS]);
    }
    return done;
}

void tensor_await_groups(Warp *warp, const Op *op, uint64_t groups_left, Cycle now) {
    if (warp->mma_groups <= groups_left)
        return;
    uint64_t groups = warp->mma_groups - groups_left;
    Cycle done = tensor_groups_done(warp, groups);
    if (done == NEVER)
        waiter_add((Waiter){.warp = warp, .op = op, .wanted = groups}, now);
    else
        warp_delay(warp, done, STALL_GMMA);
}

void tensor_queue_mma(Warp *warp, const Op *op, const Record *record, Cycle now) {
    Sm *sm = warp->subcore->sm;
    const Config *config = sm->config;
    Counters *counters = warp->grid->counters;
    bool paired = op->instruction->paired;
    uint64_t rows = side(record, OPERAND_MMA_M);
    Mma mma =
        read_mma(warp, record, paired ? rows : round_up(rows, MMA_ARRAY_ROWS), config->sm_subcores);
    warp_delay(warp, enqueue(sm, warp->grid, WHOLE_SM, mma, true, now), STALL_GMMA);
    counters->busy[RESOURCE_TENSOR] += mma.length * config->sm_subcores;
    sm->last_mma_done = cycle_at(sm->mmas.free) + config->tensor_queue_latency +
                        (paired ? config->tensor_pair_latency : 0);
    if (!paired)
        return;
    count_products(counters, record);
    Message message = {.kind = MESSAGE_PAIRED_MMA,
                       .line = mma.length,
                       .words = (uint32_t)(mma.a_bytes + mma.b_bytes)};
    send_to_block(sm, warp->block, warp->block->rank ^ 1, &message, now);
}

// The other SM of a pair does as much work. The one that issued it decides when it ends.
void tensor_receive_paired(Sm *sm, const Message *message, Cycle now) {
    const SmGrid *grid = sm->grids[message->owner];
    enqueue(sm, grid, WHOLE_SM, (Mma){message->line, message->words, 0}, false, now);
    grid->counters->busy[RESOURCE_TENSOR] += message->line * sm->config->sm_subcores;
}
