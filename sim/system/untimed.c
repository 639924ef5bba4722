#include "sim/system/untimed.h"

#include "sim/core/program.h"
#include "sim/rules/box.h"
#include "sim/rules/coalesce.h"
#include "sim/system/batches.h"

// The time slice of launches that wait for one another, in warp instructions.
enum { SLICE = 1 << 16 };

struct UntimedRun {
    Source *source;
    MemorySystem *memory;
    Tally *tallies;
    OpenClusters open;
    ThreadPool *threads;
    uint64_t blocks, warps;
    bool executes, is_resumed, has_begun;
    bool warp_unseen; // a recorded warp counts only once it has a record
};

static void begin_warp(void *context, uint64_t block, unsigned warp) {
    (void)block;
    UntimedRun *run = context;
    run->blocks += warp == 0;
    run->warps += run->executes;
    run->warp_unseen = !run->executes;
}

static void preload(MemorySystem *memory, uint64_t line, WordMask words, bool written) {
    if (memory->mmu->routes.is_needed)
        mmu_use_range(memory->mmu, line * LINE_BYTES, LINE_BYTES);
    memory_preload(memory, line, words, written);
}

static void preload_box(MemorySystem *memory, const Record *record) {
    BulkKind kind = record_copy_kind(record);
    for (BoxWalk box = box_walk(record->operands, record->operand_count); !box_is_done(&box);) {
        LineAccess access = box_next(&box);
        preload(memory, access.line, words_of_sectors(sectors_touched(access.words)),
                kind == BULK_STORE || kind == BULK_REDUCE);
    }
}

static bool visit(void *context, const Record *record) {
    UntimedRun *run = context;
    run->warps += run->warp_unseen;
    run->warp_unseen = false;
    const Tally *tally = &run->tallies[record->instruction];
    tally_record(run->tallies, record);

    const Instruction *instruction = &run->source->launch.code.items[record->instruction];
    if (tally->wants_records && instruction->action == ACTION_BULK_COPY)
        preload_box(run->memory, record);
    if (!tally->wants_records || !record->addresses.lanes ||
        record->addresses.space != SPACE_GLOBAL)
        return true;
    bool writes = instruction->action != ACTION_LOAD && instruction->action != ACTION_ASYNC_COPY;
    LineAccess lines[MAX_COALESCED_LINES];
    unsigned count = coalesce(&record->addresses, instruction->access_bytes, lines);
    for (const LineAccess *access = lines; access < lines + count; access++) {
        WordMask words = instruction->action == ACTION_STORE
                             ? access->words
                             : words_of_sectors(sectors_touched(access->words));
        preload(run->memory, access->line, words, writes);
    }
    return true;
}

UntimedRun *untimed_begin(Source *source, MemorySystem *warmed, ThreadPool *threads) {
    const Instruction *code = source->launch.code.items;
    size_t count = source->launch.code.count;
    UntimedRun *run = NEW(UntimedRun);
    *run = (UntimedRun){.source = source,
                        .memory = warmed,
                        .tallies = NEW_ARRAY(Tally, count),
                        .threads = threads,
                        .executes = source->resident_blocks != 0};
    for (size_t i = 0; warmed && i < count; i++)
        run->tallies[i].wants_records = code[i].action == ACTION_BULK_COPY ||
                                        (code[i].access_bytes && (code[i].space == SPACE_GLOBAL ||
                                                                  code[i].space == SPACE_GENERIC));
    return run;
}

UntimedRun *untimed_resume(Source *source, OpenClusters open, ThreadPool *threads) {
    UntimedRun *run = untimed_begin(source, NULL, threads);
    run->open = open;
    run->is_resumed = true;
    return run;
}

void untimed_free(UntimedRun *run) {
    if (!run)
        return;
    close_clusters(run->source, &run->open);
    free(run->tallies);
    free(run);
}

bool untimed_step(UntimedRun *run) {
    RecordVisitor visitor = {begin_warp, visit, run, run->tallies};
    if (!run->executes) {
        source_walk(run->source, visitor);
        return true;
    }
    Source *source = run->source;
    bool is_whole = !run->memory && !run->is_resumed && source->ops->recall;
    if (!run->has_begun && is_whole && source->ops->recall(source, run->tallies)) {
        run->blocks = volume(source->launch.grid);
        run->warps = run->blocks * warps_per_block(&source->launch);
        return true;
    }
    if (!run->has_begun && !run->memory)
        run_batches(run->source, &run->open, visitor, run->threads);
    run->has_begun = true;
    bool has_ended = walk_clusters(run->source, &run->open, visitor, run->open.clock + SLICE);
    source_settle(run->source, run->tallies);
    if (has_ended)
        close_clusters(run->source, &run->open);
    if (has_ended && is_whole)
        source->ops->remember(source, run->tallies);
    return has_ended;
}

const Tally *untimed_tallies(const UntimedRun *run) {
    return run->tallies;
}

void untimed_count(const UntimedRun *run, Counters *counters) {
    const Launch *launch = &run->source->launch;
    counters->blocks += run->blocks;
    counters->warps += run->warps;
    for (size_t i = 0; i < launch->code.count; i++)
        count_executions(counters, &launch->code.items[i],
                         &(InstructionCounters){.executed = run->tallies[i].executed,
                                                .active_lanes = run->tallies[i].active_lanes,
                                                .enabled_lanes = run->tallies[i].enabled_lanes});
}
