// What blocks tell one another, and themselves: updates of mbarriers, and arrivals at a cluster's
// barrier. All of it goes by messages, which name their block by its number in `token`.
#include "sim/core/state.h"

enum { LARGEST_COUNT = (1 << 20) - 1 };

static unsigned cluster_size(const Block *block) {
    return (unsigned)volume(block->grid->launch->cluster);
}

void signals_begin_block(Block *block) {
    block->rank = (unsigned)(block->source->index % cluster_size(block));
    block->lists.mbarriers.count = 0;
    if (block->grid->program->allocates_for_pairs)
        *find_mbarrier(block, PAIR_HANDSHAKE_ADDRESS) = pair_handshake(block->rank);
}

void send_to_block(Sm *sm, const Block *from, unsigned rank, Message *message, Cycle now) {
    if (rank >= cluster_size(from))
        return;
    bool own = rank == from->rank;
    message->time = max_u64(message->time, ticks_of(now + (own ? 1 : sm->config->cluster_latency)));
    message->token = (uint32_t)(from->source->index - from->rank + rank);
    message->owner = from->grid->owner;
    node_send(&sm->node, own ? sm->node.id : from->source->cluster_sms[rank], BOX_PASSED_ON,
              message);
}

static void send_update(Sm *sm, const Block *block, uint32_t address, MbarrierUpdate update,
                        Cycle arrival, Cycle now) {
    Message message = {
        .kind = MESSAGE_SIGNAL,
        .time = ticks_of(arrival),
        .words = address & SHARED_OFFSET_MASK,
        .signal = {update.arrivals & LARGEST_COUNT, update.drops != 0, update.bytes}};
    send_to_block(sm, block, rank_at(address, block->rank), &message, now);
}

void signal_mbarrier_at(Sm *sm, const Block *block, uint32_t address, MbarrierUpdate update,
                        Cycle time) {
    send_update(sm, block, address, update, time, time);
}

Cycle cross_cluster_link(Sm *sm, const SmGrid *grid, uint64_t bytes, Cycle now) {
    Tick length = ticks_of(bytes) / sm->config->cluster_bytes;
    sm->cluster_link_free = max_u64(sm->cluster_link_free, ticks_of(now)) + length;
    grid->counters->busy[RESOURCE_CLUSTER] += length;
    grid->counters->remote_bytes += bytes;
    return cycle_at(sm->cluster_link_free);
}

static MbarrierUpdate update_in(const Record *record, LaneMask lanes) {
    return recorded_update(record->operands, record->operand_count, lanes);
}

static void signal(Warp *warp, const Op *op, uint32_t address, MbarrierUpdate update, Cycle now) {
    Sm *sm = warp->subcore->sm;
    const Config *config = sm->config;
    Cycle time = now + config->mbarrier_latency;
    if (op->action == ACTION_SIGNAL_AFTER_COPIES) {
        waiter_add((Waiter){warp, op, address, warp->copies_issued, update}, now);
    } else if (op->action == ACTION_SIGNAL_AFTER_MMAS) {
        send_update(sm, warp->block, address, update, max_u64(sm->last_mma_done, time), now);
    } else if (op->instruction->scope == SCOPE_DEVICE) {
        send_update(sm, warp->block, address, update, time + 2 * config->launch_block_latency, now);
    } else {
        // Bytes that an instruction delivers to another block are its own.
        bool carries = address >> RANK_SHIFT && update.bytes < 0;
        signal_mbarrier_at(
            sm, warp->block, address, update,
            carries ? cross_cluster_link(sm, warp->grid, 0 - (uint32_t)update.bytes, time) : time);
    }
}

// Lanes that name one barrier make one update.
static void issue_signals(Warp *warp, const Op *op, const Record *record, Cycle now) {
    const Addresses *addresses = &record->addresses;
    for (LaneMask left = addresses->lanes; left;) {
        uint64_t address = lane_address(addresses, lowest_bit(left));
        LaneMask same = 0;
        FOR_EACH_BIT(lane, left)
            same |= lane_address(addresses, (unsigned)lane) == address ? bit((unsigned)lane) : 0;
        signal(warp, op, (uint32_t)address, update_in(record, same), now);
        left &= ~same;
    }
    if (addresses->lanes || !record->operand_count)
        return;
    uint32_t address = (uint32_t)record_operand(record, OPERAND_MBARRIER);
    uint16_t multicast = (uint16_t)record_operand(record, OPERAND_MULTICAST);
    if (!multicast)
        signal(warp, op, address, update_in(record, 1), now);
    FOR_EACH_BIT(rank, multicast)
        signal(warp, op, in_block_of_rank(address, (unsigned)rank, warp->block->rank),
               update_in(record, 1), now);
}

// A block has arrived as often as its slowest warp has; one that has ended holds up nobody.
static void tell_cluster(Sm *sm, Block *block, Cycle now) {
    uint64_t least = UINT64_MAX;
    ARRAY_FOR_EACH(Warp *const, warp, &block->lists.warps)
        least = (*warp)->ending ? least : min_u64(least, (*warp)->cluster_arrivals);
    for (unsigned rank = 0; least > block->arrivals_told && rank < cluster_size(block); rank++) {
        Message message = {.kind = MESSAGE_CLUSTER_ARRIVAL, .line = least, .words = block->rank};
        send_to_block(sm, block, rank, &message, now);
    }
    block->arrivals_told = least;
}

void signals_warp_finished(Warp *warp, Cycle now) {
    Sm *sm = warp->subcore->sm;
    if (warp->grid->program->has_cluster_barrier)
        tell_cluster(sm, warp->block, now);
    waiters_review(sm, warp->block, now);
}

static void set_up_mbarriers(Block *block, const Record *record, uint32_t address) {
    if (!record->addresses.lanes && record->operand_count)
        *find_mbarrier(block, address) = record_operand(record, OPERAND_INITIAL_STATE);
    FOR_EACH_BIT(lane, record->addresses.lanes) {
        uint64_t packed = record_operand(record, (unsigned)lane / ARRIVALS_IN_OPERAND);
        uint32_t arrivals = packed >> lane % ARRIVALS_IN_OPERAND * ARRIVALS_BITS & LARGEST_COUNT;
        address = lane_address(&record->addresses, (unsigned)lane) & SHARED_OFFSET_MASK;
        *find_mbarrier(block, address) = mbarrier_make(arrivals, false);
    }
}

void signals_issue(Warp *warp, const Op *op, const Record *record, Cycle now) {
    uint32_t address = (uint32_t)record_operand(record, OPERAND_MBARRIER) & SHARED_OFFSET_MASK;
    switch (op->action) {
    case ACTION_MBARRIER_INIT:
        set_up_mbarriers(warp->block, record, address);
        break;
    case ACTION_MBARRIER_WAIT:
        if (record->operand_count)
            waiter_add((Waiter){.warp = warp,
                                .op = op,
                                .address = address,
                                .wanted = record_operand(record, OPERAND_PHASE)},
                       now);
        break;
    case ACTION_CLUSTER_ARRIVE:
        warp->cluster_arrivals++;
        tell_cluster(warp->subcore->sm, warp->block, now);
        break;
    case ACTION_CLUSTER_WAIT:
        waiter_add((Waiter){.warp = warp, .op = op, .wanted = warp->cluster_arrivals}, now);
        break;
    default:
        issue_signals(warp, op, record, now);
    }
}

static Block *addressee(const Sm *sm, const Message *message) {
    for (Block *block = sm->blocks; block < sm->blocks + sm->config->sm_max_blocks; block++) {
        if (block->source && block->source->index == message->token &&
            block->grid->owner == message->owner)
            return block;
    }
    return NULL;
}

void signals_receive(Sm *sm, const Message *message, Cycle now) {
    if (message->kind == MESSAGE_PORT_USERS) {
        sm->lsu.l1.write_interval = message->words * sm->config->l1_write_interval;
        return;
    }
    if (message->kind == MESSAGE_PRIOR_DONE) {
        waiters_review_all(sm, now);
        return;
    }
    if (message->kind == MESSAGE_MULTICAST_DATA) {
        l1_take_multicast(&sm->lsu.l1, message->owner, message->words, now);
        lsu_copy_in_bulk(&sm->lsu, sm->grids[message->owner],
                         (uint64_t)message->words * SECTOR_BYTES, now);
        return;
    }
    if (message->kind == MESSAGE_PAIRED_MMA) {
        tensor_receive_paired(sm, message, now);
        return;
    }
    Block *block = addressee(sm, message);
    if (!block)
        return; // it has ended
    if (message->kind == MESSAGE_CLUSTER_ARRIVAL) {
        block->cluster_arrivals[message->words] = message->line;
    } else {
        Mbarrier *barrier = find_mbarrier(block, message->words);
        uint32_t arrivals = message->signal.arrivals;
        *barrier = mbarrier_updated(
            *barrier, (MbarrierUpdate){arrivals, message->signal.drops_them ? arrivals : 0,
                                       message->signal.bytes});
    }
    waiters_review(sm, block, now);
}
