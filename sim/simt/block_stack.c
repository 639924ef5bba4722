#include "sim/simt/block_stack.h"

#include <string.h>

// A program's loop may be waiting for threads that the stack holds back, which on the hardware
// would be a deadlock. Those get their turn after so many paths, or far fewer that poll.
enum { PATIENCE = 1 << 16, PATIENCE_WITH_POLLS = 1 << 8 };

void stack_open(BlockStack *stack, const BlockThreads *block) {
    *stack = (BlockStack){.block = block,
                          .depths = allocate(block->count, sizeof *stack->depths),
                          .passed_over = allocate(block->count, sizeof *stack->passed_over)};
    StackEntry whole = {.join = NO_NODE};
    memset(&whole.threads, 0xff, sizeof whole.threads);
    ARRAY_PUSH(&stack->entries, whole);
}

void stack_close(BlockStack *stack) {
    free(stack->entries.items);
    free(stack->depths);
    free(stack->passed_over);
}

// A guarded EXIT counts, because the threads that stay can be compacted.
bool may_part_threads(const Node *node) {
    return node->successors.count > (node->flow.kind == FLOW_EXIT ? 0U : 1U) || node->calls ||
           node->flow.kind == FLOW_RETURN;
}

// A function of the driver's is back at once.
void stack_follow_call(BlockStack *stack, unsigned warp, LaneMask lanes, uint32_t node) {
    const Node *from = &stack->block->graph->nodes[node];
    const LanePlaces *places = &stack->block->warps[warp].places;
    uint32_t after = from->successors.count ? from->successors.items[0] : NO_NODE;
    FOR_EACH_BIT(lane, lanes) {
        uint32_t *depth = &stack->depths[warp][lane];
        if (from->calls)
            *depth += places->next[lane] != after;
        else
            *depth -= *depth != 0;
    }
}

static LaneMask lanes_at_node(const BlockStack *stack, unsigned warp, LaneMask among, uint32_t node,
                              uint32_t depth) {
    const LanePlaces *places = &stack->block->warps[warp].places;
    LaneMask there = 0;
    FOR_EACH_BIT(lane, among & places->live)
        there |= (LaneMask)(places->next[lane] == node && stack->depths[warp][lane] == depth)
                 << lane;
    return there;
}

static LaneMask lanes_at_join(const BlockStack *stack, const StackEntry *entry, unsigned warp) {
    LaneMask lanes = entry->threads.lanes[warp];
    LaneMask there = lanes_at_node(stack, warp, lanes, entry->join, entry->depth);
    FOR_EACH_BIT(lane, entry->depth ? lanes : 0)
        there |= (LaneMask)(stack->depths[warp][lane] < entry->depth) << lane;
    return there;
}

static bool has_met(const BlockStack *stack, const StackEntry *entry) {
    for (unsigned warp = 0; warp < stack->block->count; warp++) {
        LaneMask alive = entry->threads.lanes[warp] & stack->block->warps[warp].alive;
        if (alive & ~lanes_at_join(stack, entry, warp))
            return false;
    }
    return true;
}

static void pop_entries(BlockStack *stack) {
    size_t kept = 1;
    for (size_t i = 1; i < stack->entries.count; i++) {
        if (!has_met(stack, &stack->entries.items[i]))
            stack->entries.items[kept++] = stack->entries.items[i];
    }
    stack->entries.count = kept;
}

static StackEntry *innermost_entry(const BlockStack *stack, unsigned warp, unsigned lane) {
    StackEntry *entry = &stack->entries.items[stack->entries.count - 1];
    while (!(entry->threads.lanes[warp] & bit(lane)))
        entry--;
    return entry;
}

// A loop that threads leave one by one keeps one entry.
static void push_if_parted(BlockStack *stack, const BlockPath *path, uint32_t branch) {
    const BlockThreads *block = stack->block;
    StackEntry entry = {path->threads, block->graph->nodes[branch].join, path->depth, false};
    const StackEntry *outer = NULL;
    uint32_t node = NO_NODE;
    uint32_t depth = 0;
    bool are_parted = false;
    for (unsigned warp = 0; warp < block->count && !are_parted; warp++) {
        LaneMask alive = path->threads.lanes[warp] & block->warps[warp].alive;
        if (alive && !outer) {
            outer = innermost_entry(stack, warp, lowest_bit(alive));
            node = block->warps[warp].places.next[lowest_bit(alive)];
            depth = stack->depths[warp][lowest_bit(alive)];
        }
        are_parted = alive && lanes_at_node(stack, warp, alive, node, depth) != alive;
    }
    if (are_parted && (outer->join != entry.join || outer->depth != entry.depth))
        ARRAY_PUSH(&stack->entries, entry);
}

// Of the candidates, the path is those that are deepest in calls and then at the lowest address.
static bool choose_among(const BlockStack *stack, const ThreadSet *candidates, BlockPath *path) {
    const BlockThreads *block = stack->block;
    uint64_t lowest_pc = 0;
    path->node = NO_NODE;
    for (unsigned warp = 0; warp < block->count; warp++) {
        FOR_EACH_BIT(lane, candidates->lanes[warp]) {
            uint32_t node = block->warps[warp].places.next[lane];
            uint32_t depth = stack->depths[warp][lane];
            uint64_t pc = instruction_at(block->graph, node)->pc;
            if (path->node != NO_NODE &&
                (depth < path->depth || (depth == path->depth && pc >= lowest_pc)))
                continue;
            path->node = node;
            path->depth = depth;
            lowest_pc = pc;
        }
    }
    for (unsigned warp = 0; warp < block->count; warp++)
        path->threads.lanes[warp] =
            (uint32_t)lanes_at_node(stack, warp, candidates->lanes[warp], path->node, path->depth);
    return path->node != NO_NODE;
}

// An entry whose threads are all held has to let a lower one run.
static bool choose_path(const BlockStack *stack, BlockPath *path) {
    const BlockThreads *block = stack->block;
    ThreadSet above = {0};
    ThreadSet candidates = {0};
    for (size_t i = stack->entries.count; i-- > 0;) {
        const StackEntry *entry = &stack->entries.items[i];
        for (unsigned warp = 0; warp < block->count; warp++) {
            LaneMask lanes = entry->threads.lanes[warp] & ~above.lanes[warp] &
                             runnable_lanes(&block->warps[warp]);
            candidates.lanes[warp] = (uint32_t)(lanes & ~lanes_at_join(stack, entry, warp));
            above.lanes[warp] |= entry->threads.lanes[warp];
        }
        if (choose_among(stack, &candidates, path)) {
            path->join = path->depth == entry->depth ? entry->join : NO_NODE;
            return true;
        }
    }
    return false;
}

// When no other thread can run, those that wait at a join are needed at a barrier or a collective
// beyond it. The highest entry that has any lets them go.
static bool release_from_join(BlockStack *stack) {
    bool any = false;
    for (size_t i = stack->entries.count; i-- > 1 && !any;) {
        for (unsigned warp = 0; warp < stack->block->count; warp++) {
            uint32_t *lanes = &stack->entries.items[i].threads.lanes[warp];
            LaneMask leaving = *lanes & runnable_lanes(&stack->block->warps[warp]);
            *lanes &= (uint32_t)~leaving;
            any |= leaving != 0;
        }
    }
    return any;
}

// Gives a thread, and those that are with it in its entry, an entry on top.
static void promote(BlockStack *stack, unsigned home, unsigned lane) {
    const BlockThreads *block = stack->block;
    uint32_t node = block->warps[home].places.next[lane];
    uint32_t depth = stack->depths[home][lane];
    StackEntry *entry = innermost_entry(stack, home, lane);
    StackEntry promoted = {.is_promoted = true};
    for (unsigned warp = 0; warp < block->count; warp++) {
        FOR_EACH_BIT(other, lanes_at_node(stack, warp, entry->threads.lanes[warp], node, depth)) {
            if (innermost_entry(stack, warp, (unsigned)other) == entry)
                promoted.threads.lanes[warp] |= (uint32_t)bit((unsigned)other);
        }
    }
    for (; entry->is_promoted || (lanes_at_join(stack, entry, home) & bit(lane));
         entry = innermost_entry(stack, home, lane)) {
        for (unsigned warp = 0; warp < block->count; warp++)
            entry->threads.lanes[warp] &= ~promoted.threads.lanes[warp];
    }
    promoted.join = entry->join;
    promoted.depth = entry->depth;
    ARRAY_PUSH(&stack->entries, promoted);
    stack->has_promoted = true;
}

static void relieve_starvation(BlockStack *stack, const BlockPath *ran, bool has_polled) {
    uint64_t cost = has_polled ? PATIENCE / PATIENCE_WITH_POLLS : 1;
    uint64_t longest = 0;
    unsigned starved = 0;
    for (unsigned warp = 0; warp < stack->block->count; warp++) {
        LaneMask waiting = runnable_lanes(&stack->block->warps[warp]) & ~ran->threads.lanes[warp];
        for (unsigned lane = 0; lane < WARP_LANES; lane++) {
            uint64_t *waited = &stack->passed_over[warp][lane];
            *waited = waiting & bit(lane) ? *waited + cost : 0;
            starved = *waited > longest ? warp * WARP_LANES + lane : starved;
            longest = max_u64(longest, *waited);
        }
    }
    if (longest >= PATIENCE)
        promote(stack, starved / WARP_LANES, starved % WARP_LANES);
}

bool stack_advance(BlockStack *stack, BlockPath *path, uint32_t branch, bool has_polled) {
    if (branch != NO_NODE)
        push_if_parted(stack, path, branch);
    pop_entries(stack);
    if (stack->block->inner->executor)
        relieve_starvation(stack, path, has_polled);
    while (!choose_path(stack, path)) {
        if (!release_from_join(stack))
            return false;
    }
    return true;
}
