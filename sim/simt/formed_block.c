#include "sim/simt/formed_block.h"

#include <string.h>

static const HomeWarp *home_of(const FormedBlock *block, unsigned thread) {
    return &block->threads.warps[thread / WARP_LANES];
}

// The lanes that a warp's own threads have in their home warp.
static LaneMask own_lanes(const FormedBlock *block, unsigned warp) {
    unsigned width = block->formation.width;
    return (low_bits(width) << warp * width % WARP_LANES) & home_of(block, warp * width)->threads;
}

static void add_thread(FormedBlock *block, unsigned index, unsigned thread) {
    FormedWarp *warp = &block->warps[index];
    unsigned lane = thread & (block->formation.width - 1);
    warp->threads[lane] = (uint16_t)thread;
    warp->lanes |= bit(lane);
    warp->homes |= bit(thread / WARP_LANES);
    block->issued.moves_threads |= block->last_warp[thread] != index;
    block->last_warp[thread] = (uint16_t)index;
}

void formed_open(FormedBlock *block, Formation formation, const Source *inner,
                 const FlowGraph *graph, const SourceBlock *opened) {
    unsigned threads = (unsigned)volume(inner->launch.block);
    unsigned count = (unsigned)divide_up(threads, formation.width);
    *block = (FormedBlock){.formation = formation,
                           .warps = NEW_ARRAY(FormedWarp, count),
                           .count = count,
                           .branch = NO_NODE,
                           .last_warp = NEW_ARRAY(uint16_t, threads)};
    threads_open(&block->threads, inner, graph, opened, formation.compacts ? 1 : formation.width);
    if (formation.compacts)
        stack_open(&block->stack, &block->threads);
    for (unsigned i = 0; i < count; i++)
        block->warps[i].block = block;
    for (unsigned thread = 0; thread < threads; thread++)
        add_thread(block, thread / formation.width, thread);
}

void formed_close(FormedBlock *block) {
    stack_close(&block->stack);
    threads_close(&block->threads);
    free(block->issued.woken.items);
    free(block->last_warp);
    free(block->warps);
}

static bool has_ended(const FormedBlock *block, unsigned warp) {
    return lanes_have_ended(home_of(block, warp * block->formation.width), own_lanes(block, warp));
}

// A narrow warp runs the records of its home warp that have any of its lanes, in their order.
static FormedState choose_oldest(FormedBlock *block, unsigned index) {
    FormedWarp *warp = &block->warps[index];
    unsigned first = index * block->formation.width;
    const HomeWarp *home = home_of(block, first);
    LaneMask own = own_lanes(block, index);
    uint64_t oldest = UINT64_MAX;
    FOR_EACH_BIT(lane, own & home->places.live)
        oldest = min_u64(oldest, home->window.next[lane]);
    if (oldest == UINT64_MAX)
        return has_ended(block, index) ? FORMED_ENDED : FORMED_WAITING;
    const KeptRecord *kept = kept_record(home, oldest);
    if (kept->left & own & home->places.held)
        return FORMED_WAITING;
    warp->instruction = kept->node;
    warp->chosen = (kept->left & own) >> first % WARP_LANES;
    return FORMED_READY;
}

static bool needs_home_warp(const FlowGraph *graph, uint32_t node) {
    return graph->nodes[node].flow.collective || graph->nodes[node].flow.kind == FLOW_SYNC;
}

// Threads at one instruction issue together, unless they were in different executions of a
// collective, or a generic access takes them to different spaces.
static LaneMask lanes_that_can_issue(const FormedWarp *warp, LaneMask among, bool is_collective) {
    const KeptRecord *lead = NULL;
    unsigned space = SPACE_NONE;
    LaneMask lanes = 0;
    FOR_EACH_BIT(lane, among) {
        const HomeWarp *home = home_of(warp->block, warp->threads[lane]);
        unsigned home_lane = warp->threads[lane] % WARP_LANES;
        const KeptRecord *kept = kept_record(home, home->window.next[home_lane]);
        if ((home->places.held & bit(home_lane)) || (is_collective && lead && kept != lead) ||
            (space && kept->space && kept->space != space))
            continue;
        lead = kept;
        space = space ? space : kept->space;
        lanes |= bit((unsigned)lane);
    }
    return lanes;
}

// A warp of the block's path goes on while its threads stay together and short of the join.
static FormedState choose_on_path(FormedBlock *block, unsigned index) {
    FormedWarp *warp = &block->warps[index];
    uint32_t node = NO_NODE;
    LaneMask lanes = 0;
    FOR_EACH_BIT(lane, warp->behind ? warp->behind : warp->lanes) {
        const HomeWarp *home = home_of(block, warp->threads[lane]);
        unsigned home_lane = warp->threads[lane] % WARP_LANES;
        if (!(home->alive & bit(home_lane)))
            continue;
        if (!(home->places.live & bit(home_lane)))
            return FORMED_WAITING;
        if (lanes && home->places.next[home_lane] != node)
            return FORMED_STOPPED;
        node = home->places.next[home_lane];
        lanes |= bit((unsigned)lane);
    }
    if (!lanes)
        return has_ended(block, index) ? FORMED_ENDED : FORMED_STOPPED;
    bool is_collective = needs_home_warp(block->threads.graph, node);
    if (node == block->path.join || (is_collective && block->is_compacted))
        return FORMED_STOPPED;
    LaneMask chosen = lanes_that_can_issue(warp, lanes, is_collective);
    if (!chosen)
        return FORMED_WAITING;
    warp->instruction = node;
    warp->chosen = chosen;
    warp->behind = lanes & ~chosen;
    return FORMED_READY;
}

static void review(FormedBlock *block, unsigned index) {
    FormedWarp *warp = &block->warps[index];
    warp->state = (block->formation.compacts ? choose_on_path : choose_oldest)(block, index);
    block->ready += warp->state == FORMED_READY;
    if (warp->state == FORMED_READY || warp->state == FORMED_ENDED)
        ARRAY_PUSH(&block->issued.woken,
                   (Wakeup){(uint16_t)index, (warp->homes & block->threads.released) != 0});
}

// The compactor takes one thread from each lane for each warp, so it needs as many warps as the
// fullest lane has threads. Those go where the path's first warps were, and so keep their spread
// over the sub-cores. If that would save no warp, the threads stay in their own.
static void assign_threads(FormedBlock *block) {
    unsigned width = block->formation.width;
    uint16_t occupied[MOST_HOME_WARPS * WARP_LANES / NARROWEST_WARP];
    unsigned heights[WARP_LANES] = {0};
    unsigned count = 0;
    unsigned needed = 0;
    for (unsigned index = 0; index < block->count; index++) {
        LaneMask lanes =
            block->path.threads.lanes[index * width / WARP_LANES] & own_lanes(block, index);
        if (lanes)
            occupied[count++] = (uint16_t)index;
        FOR_EACH_BIT(lane, lanes)
            needed = (unsigned)max_u64(needed, ++heights[lane & (width - 1)]);
    }
    block->is_compacted =
        needed < count && !needs_home_warp(block->threads.graph, block->path.node);
    memset(heights, 0, sizeof heights);
    for (unsigned i = 0; i < count; i++) {
        unsigned home = occupied[i] * width / WARP_LANES;
        FOR_EACH_BIT(lane, block->path.threads.lanes[home] & own_lanes(block, occupied[i]))
            add_thread(block, occupied[block->is_compacted ? heights[lane & (width - 1)]++ : i],
                       home * WARP_LANES + (unsigned)lane);
    }
}

static void form_next_path(FormedBlock *block) {
    for (FormedWarp *warp = block->warps; warp < block->warps + block->count; warp++)
        warp->lanes = warp->behind = warp->homes = 0;
    if (stack_advance(&block->stack, &block->path, block->branch, block->has_polled))
        assign_threads(block);
    block->branch = NO_NODE;
    block->has_polled = false;
    block->issued.forms_again = true;
    for (unsigned index = 0; index < block->count; index++) {
        if (block->warps[index].state != FORMED_ENDED)
            review(block, index);
    }
}

// Only the warps of the home warps that have changed can have stopped waiting.
static void review_waiting(FormedBlock *block) {
    unsigned each = WARP_LANES / block->formation.width;
    WarpSet changed = block->threads.changed;
    unsigned first = block->is_compacted ? 0 : lowest_bit(changed) * each;
    for (unsigned index = first;
         index < block->count && (block->is_compacted || changed >> index / each); index++) {
        if (block->warps[index].state == FORMED_WAITING && (block->warps[index].homes & changed))
            review(block, index);
    }
}

void formed_start(FormedBlock *block) {
    threads_settle(&block->threads, 0);
    if (block->formation.compacts)
        form_next_path(block);
    else
        review_waiting(block);
}

// The lanes of a matrix load that supply no address are told by their place in the home warp.
static void add_part(Record *record, const Record *part, unsigned width, unsigned address_lanes) {
    const Addresses *addresses = &part->addresses;
    LaneMask addressed = addresses->lanes & low_bits(address_lanes);
    for (unsigned first = 0; first < WARP_LANES; first += width) {
        record->active |= part->active >> first & low_bits(width);
        record->guard |= part->guard >> first & low_bits(width);
        record->addresses.lanes |= addressed >> first & low_bits(width);
    }
    FOR_EACH_BIT(lane, addressed)
        record->addresses.of_lane[lane & (width - 1)] = lane_address(addresses, (unsigned)lane);
    if (addressed)
        record->addresses.space = addresses->space;
    if (!record->operand_count) {
        record->operand_count = part->operand_count;
        memcpy(record->operands, part->operands, part->operand_count * sizeof *part->operands);
    }
}

static void gather_record(FormedWarp *warp, Record *record) {
    FormedBlock *block = warp->block;
    unsigned address_lanes = instruction_at(block->threads.graph, warp->instruction)->address_lanes;
    uint32_t lanes[MOST_HOME_WARPS];
    FOR_EACH_BIT(home, warp->homes)
        lanes[home] = 0;
    FOR_EACH_BIT(lane, warp->chosen)
        lanes[warp->threads[lane] / WARP_LANES] |= (uint32_t)bit(warp->threads[lane] % WARP_LANES);
    record->instruction = warp->instruction;
    record->active = record->guard = record->addresses.lanes = record->operand_count = 0;
    record->addresses.space = SPACE_NONE;
    record->addresses.strided = false;
    // What remembers an access's bank conflicts compares the lanes that are off too.
    memset(record->addresses.of_lane, 0, WARP_LANES * sizeof *record->addresses.of_lane);
    Record part;
    FOR_EACH_BIT(home, warp->homes) {
        for (LaneMask left = lanes[home]; left; left &= ~part.active) {
            threads_issue(&block->threads, (unsigned)home, left, &part);
            add_part(record, &part, block->formation.width, address_lanes);
        }
    }
}

static void follow_path(FormedWarp *warp, const Record *record) {
    FormedBlock *block = warp->block;
    const Node *node = &block->threads.graph->nodes[record->instruction];
    block->has_polled |= may_poll(block->threads.graph, record->instruction);
    FOR_EACH_BIT(lane, node->calls || node->flow.kind == FLOW_RETURN ? record->guard : 0)
        stack_follow_call(&block->stack, warp->threads[lane] / WARP_LANES,
                          bit(warp->threads[lane] % WARP_LANES), record->instruction);
    if (may_part_threads(node) && !warp->behind) {
        block->branch = record->instruction;
        warp->state = FORMED_STOPPED;
    }
}

void formed_issue(FormedWarp *warp, Cycle now, Record *record) {
    FormedBlock *block = warp->block;
    FormedIssue *issued = &block->issued;
    memcpy(issued->threads, warp->threads, sizeof issued->threads);
    issued->woken.count = 0;
    issued->forms_again = issued->moves_threads = false;
    record->formed = issued;
    block->threads.changed = block->threads.released = 0;
    gather_record(warp, record);
    threads_settle(&block->threads, now);
    warp->state = FORMED_WAITING;
    block->ready--;
    if (block->formation.compacts)
        follow_path(warp, record);
    review_waiting(block);
    if (block->formation.compacts && !block->ready)
        form_next_path(block);
}
