#include "sim/trace/source.h"

#include <inttypes.h>

bool source_check_totals(Source *source, uint64_t warp_instructions, uint64_t thread_instructions) {
    const Launch *launch = &source->launch;
    if (!launch->warp_instructions || (warp_instructions == launch->warp_instructions &&
                                       thread_instructions == launch->thread_instructions))
        return true;
    return FAIL(source->error, NOWHERE,
                "kernel %" PRIu64 " is damaged: its records do not add up to its totals",
                launch->id);
}

static bool walk_block(Source *source, const SourceBlock *block, RecordVisitor visitor) {
    Path path;
    Record record;
    for (unsigned warp = 0; warp < warps_per_block(&source->launch); warp++) {
        if (visitor.begin_warp)
            visitor.begin_warp(visitor.context, block->index, warp);
        while (source->ops->peek(block->warps[warp], &path)) {
            source->ops->issue(block->warps[warp], 0, &record);
            if (!visitor.record(visitor.context, &record))
                return false;
        }
    }
    return true;
}

// How many instructions a warp runs before the others get a turn, unless it has to wait sooner.
enum { TURN_LENGTH = 4096 };

typedef struct {
    bool unfinished, advanced;
    bool lingered; // some warp may be waiting for another block
    bool stopped;
} Round;

static void give_turn(Source *source, SourceWarp *warp, RecordVisitor visitor, Cycle *clock,
                      Round *round) {
    Path path;
    Record record;
    bool may_skip = visitor.tallies && source->ops->fast_forward;
    for (uint64_t done = 0; !round->stopped && source->ops->peek(warp, &path);) {
        if (path.blocked || done == TURN_LENGTH || (done && path.gives_way)) {
            round->unfinished = true;
            round->lingered |= !path.blocked;
            return;
        }
        uint64_t issued = 1;
        if (may_skip && !visitor.tallies[path.instruction].wants_records) {
            issued = source->ops->fast_forward(warp, *clock, TURN_LENGTH - done, visitor.tallies);
        } else {
            source->ops->issue(warp, *clock, &record);
            round->stopped = !visitor.record(visitor.context, &record);
        }
        round->advanced = true;
        *clock += issued;
        done += issued;
    }
}

static Round run_round(Source *source, const SourceBlock *block, RecordVisitor visitor,
                       Cycle *clock) {
    Round round = {0};
    for (unsigned warp = 0; warp < warps_per_block(&source->launch); warp++)
        give_turn(source, block->warps[warp], visitor, clock, &round);
    if (round.unfinished && !round.advanced && !failed(source->error)) {
        error_set(source->error, NOWHERE,
                  "kernel %" PRIu64
                  " is deadlocked: all the warps of block %s wait at barriers that do not match",
                  source->launch.id, label_block(&source->launch, block->index).text);
        source->error->kind = ERROR_SIMULATION;
    }
    return round;
}

typedef struct {
    SourceBlock *block;
} Running;

typedef struct {
    ARRAY(Running) running;
    uint64_t next;
} OpenBlocks;

static void open_up_to(Source *source, OpenBlocks *open, uint64_t count, RecordVisitor visitor) {
    SourceBlock *block = NULL;
    while (open->running.count < count && (block = source->ops->open_block(source, open->next))) {
        for (unsigned warp = 0; visitor.begin_warp && warp < warps_per_block(&source->launch);
             warp++)
            visitor.begin_warp(visitor.context, block->index, warp);
        ARRAY_PUSH(&open->running, (Running){block});
        open->next = block->index + 1;
    }
}

// Blocks run one at a time, which keeps the host's cache warm. While they linger their number
// doubles, up to as many as the GPU would hold.
static void walk_in_turns(Source *source, RecordVisitor visitor) {
    OpenBlocks open = {0};
    Cycle clock = 0; // counts instructions, so that a loop that watches it ends
    bool stopped = false;
    for (bool lingered = false; !stopped;) {
        open_up_to(source, &open,
                   lingered ? min_u64(2 * open.running.count, source->resident_blocks) : 1,
                   visitor);
        stopped = !open.running.count;
        lingered = false;
        size_t kept = 0;
        for (size_t i = 0; i < open.running.count; i++) {
            Round round = stopped ? (Round){0}
                                  : run_round(source, open.running.items[i].block, visitor, &clock);
            lingered |= round.lingered;
            stopped |= round.stopped || failed(source->error);
            if (round.unfinished)
                open.running.items[kept++] = open.running.items[i];
            else
                source->ops->close_block(source, open.running.items[i].block);
        }
        open.running.count = kept;
    }
    for (size_t i = 0; i < open.running.count; i++)
        source->ops->close_block(source, open.running.items[i].block);
    free(open.running.items);
}

bool source_walk(Source *source, RecordVisitor visitor) {
    if (source->resident_blocks) {
        walk_in_turns(source, visitor);
        return !failed(source->error);
    }
    bool wanted = true;
    SourceBlock *block = NULL;
    for (uint64_t next = 0; wanted && (block = source->ops->open_block(source, next));) {
        wanted = walk_block(source, block, visitor);
        next = block->index + 1;
        source->ops->close_block(source, block);
    }
    return !failed(source->error);
}
