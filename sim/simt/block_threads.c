#include "sim/simt/block_threads.h"

#include <string.h>

// This bounds how far a loop that waits for another thread is executed ahead of its time.
enum { MOST_KEPT_RECORDS = 1 << 16 };

bool may_poll(const FlowGraph *graph, uint32_t node) {
    const Instruction *instruction = instruction_at(graph, node);
    bool reads_clock = starts_with(instruction->opcode, "CS2") && strstr(instruction->text, "SR_");
    return instruction->action == ACTION_ATOMIC || instruction->action == ACTION_INVALIDATE ||
           (instruction->action == ACTION_LOAD && instruction->bypasses_l1) ||
           graph->nodes[node].flow.kind == FLOW_YIELD || reads_clock;
}

static uint64_t end_of_window(const HomeWarp *home) {
    return home->window.first_record + home->window.records.count;
}

static bool lacks_work(const HomeWarp *home) {
    const Window *window = &home->window;
    unsigned size = home->block->group_lanes;
    FOR_EACH_BIT(lane, home->threads & ~window->placed & ~window->exited) {
        if (!(window->placed >> (lane & ~(size - 1)) & low_bits(size)))
            return true;
    }
    return !window->placed;
}

// Memory and the clock stand still while a warp is read ahead, so a loop that polls them may go
// round again only when some thread has issued its last poll.
static bool polls_too_soon(const HomeWarp *home, uint32_t node) {
    const FlowGraph *graph = home->block->graph;
    if (home->after_poll <= home->window.oldest || instruction_at(graph, node)->pc > home->poll_pc)
        return false;
    const KeptRecord *poll = kept_record(home, home->after_poll - 1);
    return poll->left == poll->active && may_poll(graph, node);
}

// The window takes a refusal for the warp's end, which `locate` undoes.
static bool peek_ahead(SourceWarp *warp, Path *path) {
    HomeWarp *home = (HomeWarp *)warp;
    const Source *inner = home->block->inner;
    if (!lacks_work(home))
        return false;
    if (end_of_window(home) - home->window.oldest >= MOST_KEPT_RECORDS) {
        home->block->filled_window = true;
        return false;
    }
    home->is_read = !inner->ops->peek(home->inner, path);
    return !home->is_read &&
           !(inner->executor && (path->blocked || polls_too_soon(home, path->instruction)));
}

static void issue_ahead(SourceWarp *warp, Cycle unused, Record *record) {
    (void)unused;
    HomeWarp *home = (HomeWarp *)warp;
    BlockThreads *block = home->block;
    const Source *inner = block->inner;
    inner->ops->issue(home->inner, block->now, record);
    if (!inner->launch.active_masks_inferred && (record->active & ~home->alive)) {
        block->is_damaged = true;
        record->active = 0;
    }
    if (inner->executor && record->active && may_poll(block->graph, record->instruction)) {
        home->after_poll = end_of_window(home) + 1;
        home->poll_pc = instruction_at(block->graph, record->instruction)->pc;
    }
}

void threads_open(BlockThreads *block, const Source *inner, const FlowGraph *graph,
                  const SourceBlock *opened, unsigned group_lanes) {
    static const SourceOps ahead = {.peek = peek_ahead, .issue = issue_ahead};
    unsigned count = warps_per_block(&inner->launch);
    *block = (BlockThreads){.inner = inner,
                            .graph = graph,
                            .group_lanes = group_lanes,
                            .warps = NEW_ARRAY(HomeWarp, count),
                            .count = count,
                            .unfinished = low_bits(count),
                            .stale = low_bits(count)};
    for (unsigned i = 0; i < count; i++) {
        HomeWarp *home = &block->warps[i];
        LaneMask threads = lanes_of_warp(&inner->launch, i);
        *home = (HomeWarp){.block = block,
                           .inner = opened->warps[i],
                           .window = {.graph = graph, .ops = &ahead, .warp = (SourceWarp *)home},
                           .threads = threads,
                           .alive = threads};
    }
}

void threads_close(BlockThreads *block) {
    for (unsigned i = 0; i < block->count; i++)
        window_free(&block->warps[i].window);
    free(block->warps);
}

static void open_barrier(BlockThreads *block, HomeBarrier *barrier) {
    FOR_EACH_BIT(warp, barrier->waiting)
        block->warps[warp].parked = 0;
    block->waiting &= ~barrier->waiting;
    block->stale |= barrier->waiting;
    block->released |= barrier->waiting;
    block->barriers_ambiguous |= barrier == &block->barriers[UNNAMED_BARRIER];
    *barrier = (HomeBarrier){0};
}

// A capture that does not name its barriers may be miscounted. The program did finish, so if all
// its warps are waiting, they are let go.
static void review_barriers(BlockThreads *block) {
    HomeBarrier *end = block->barriers + COUNT_OF(block->barriers);
    for (HomeBarrier *barrier = block->barriers; barrier < end; barrier++) {
        unsigned needed = barrier->expected ? barrier->expected : count_bits(block->unfinished);
        if (barrier->arrived && barrier->arrived >= needed)
            open_barrier(block, barrier);
    }
    bool is_miscounted = block->barriers_ambiguous && block->waiting == block->unfinished;
    for (HomeBarrier *barrier = block->barriers; is_miscounted && barrier < end; barrier++)
        open_barrier(block, barrier);
    // An executor counts arrivals in its own order, and may by now have let others go.
    FOR_EACH_BIT(warp, block->unfinished & ~block->waiting)
        block->stale |= block->warps[warp].places.live ? 0 : bit((unsigned)warp);
}

static void arrive(BlockThreads *block, unsigned id, uint64_t threads, WarpSet waiting) {
    HomeBarrier *barrier = &block->barriers[id];
    unsigned warps = (unsigned)divide_up(min_u64(threads, MAX_BLOCK_THREADS), WARP_LANES);
    unsigned expected = warps == block->count ? 0 : warps;
    block->barriers_ambiguous |= id == UNNAMED_BARRIER;
    barrier->expected = expected;
    barrier->arrived++;
    barrier->waiting |= waiting;
    block->waiting |= waiting;
    review_barriers(block);
}

// A home warp arrives at its barriers in order, and has arrived once it has nothing left to run
// before the parked lanes would go on. Returns whether that is so.
static bool hold_at_barrier(HomeWarp *home) {
    const Window *window = &home->window;
    const FlowGraph *graph = window->graph;
    LanePlaces *places = &home->places;
    uint64_t resumes = UINT64_MAX;
    FOR_EACH_BIT(lane, home->parked & places->live)
        resumes = min_u64(resumes, window->next[lane]);
    FOR_EACH_BIT(lane, runnable_lanes(home)) {
        if (window->next[lane] >= resumes ||
            (window->next[lane] > window->oldest_ordered &&
             instruction_at(graph, places->next[lane])->action == ACTION_BARRIER))
            places->held |= bit((unsigned)lane);
    }
    return home->parked && (!places->live || window->oldest >= resumes);
}

static void hold_after_collective(HomeWarp *home) {
    FOR_EACH_BIT(lane, home->exchanging) {
        uint64_t position = home->collectives[lane];
        if (position < home->window.oldest || !kept_record(home, position)->left)
            home->exchanging &= ~bit((unsigned)lane);
    }
    home->places.held |= home->exchanging;
}

static void locate(BlockThreads *block, unsigned warp) {
    HomeWarp *home = &block->warps[warp];
    home->window.ended = home->is_read;
    home->places.live = home->threads;
    window_locate(&home->window, &home->places);
    home->alive = home->places.live | (home->is_read ? 0 : home->alive & ~home->window.exited);
    hold_after_collective(home);
    block->changed |= bit(warp);
    if (home->is_read && !home->alive) {
        block->unfinished &= ~bit(warp);
        review_barriers(block);
    } else if (hold_at_barrier(home) && !(block->waiting & bit(warp))) {
        arrive(block, home->barrier, home->barrier_threads, bit(warp));
    }
}

void threads_settle(BlockThreads *block, Cycle now) {
    block->now = now;
    while (block->stale) {
        unsigned warp = lowest_bit(block->stale);
        block->stale &= ~bit(warp);
        locate(block, warp);
    }
}

void threads_issue(BlockThreads *block, unsigned warp, LaneMask lanes, Record *record) {
    HomeWarp *home = &block->warps[warp];
    uint64_t position = home->window.next[lowest_bit(lanes)];
    KeptRecord kept = *kept_record(home, position);
    window_issue(&home->window, lanes, &home->places, record);
    block->stale |= bit(warp);
    if (block->graph->nodes[kept.node].flow.collective && record->active != kept.left) {
        home->exchanging |= record->active;
        FOR_EACH_BIT(lane, record->active)
            home->collectives[lane] = position;
    }
    Action action = instruction_at(block->graph, kept.node)->action;
    if (!kept.guard || (action != ACTION_BARRIER && action != ACTION_BARRIER_ARRIVE))
        return;
    unsigned id = (unsigned)min_u64(record_operand(record, OPERAND_BARRIER_ID), UNNAMED_BARRIER);
    uint64_t threads = record_operand(record, OPERAND_BARRIER_THREADS);
    if (action == ACTION_BARRIER) {
        home->parked |= record->active;
        home->barrier = (uint8_t)id;
        home->barrier_threads = threads;
    } else if (record->active == kept.left) {
        arrive(block, id, threads, 0);
    }
}

// A capture may show lanes as exiting that a second predicate keeps, so they can come back.
bool lanes_have_ended(const HomeWarp *home, LaneMask lanes) {
    return !(home->alive & lanes) &&
           (home->is_read || !home->block->inner->launch.active_masks_inferred);
}
