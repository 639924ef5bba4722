#include "sim/gpu/untimed.h"

#include "sim/core/program.h"
#include "sim/gpu/batches.h"
#include "sim/rules/box.h"
#include "sim/rules/coalesce.h"

typedef struct {
    const Launch *launch;
    MemorySystem *memory;
    Counters *counters;
    Tally *tallies;
    bool executes;
    bool warp_unseen; // a recorded warp counts only once it has a record
} Walk;

static void begin_warp(void *context, uint64_t block, unsigned warp) {
    (void)block;
    Walk *walk = context;
    walk->counters->blocks += warp == 0;
    walk->counters->warps += walk->executes;
    walk->warp_unseen = !walk->executes;
}

static void preload_box(MemorySystem *memory, const Record *record) {
    uint64_t kind = record_operand(record, OPERAND_COPY_KIND);
    for (BoxWalk box = box_walk(record->operands, record->operand_count); !box_is_done(&box);) {
        LineAccess access = box_next(&box);
        memory_preload(memory, access.line, words_of_sectors(sectors_touched(access.words)),
                       kind == BULK_STORE || kind == BULK_REDUCE);
    }
}

static bool visit(void *context, const Record *record) {
    Walk *walk = context;
    walk->counters->warps += walk->warp_unseen;
    walk->warp_unseen = false;
    const Tally *tally = &walk->tallies[record->instruction];
    tally_record(walk->tallies, record);

    const Instruction *instruction = &walk->launch->code.items[record->instruction];
    if (tally->wants_records && instruction->action == ACTION_BULK_COPY)
        preload_box(walk->memory, record);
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
        memory_preload(walk->memory, access->line, words, writes);
    }
    return true;
}

bool finish_untimed(Source *source, OpenClusters *open, unsigned threads, Tally *tallies,
                    Counters *counters) {
    Walk walk = {&source->launch, NULL, counters, tallies, true, false};
    RecordVisitor visitor = {begin_warp, visit, &walk, tallies};
    run_batches(source, open, visitor, threads);
    walk_in_turns(source, open, visitor);
    return !failed(source->error);
}

bool run_untimed(Source *source, MemorySystem *memory, unsigned threads, Counters *counters) {
    const Instruction *code = source->launch.code.items;
    size_t count = source->launch.code.count;
    Tally *tallies = NEW_ARRAY(Tally, count);
    for (size_t i = 0; i < count; i++)
        tallies[i].wants_records =
            memory && (code[i].action == ACTION_BULK_COPY ||
                       (code[i].access_bytes &&
                        (code[i].space == SPACE_GLOBAL || code[i].space == SPACE_GENERIC)));
    Walk walk = {&source->launch, memory, counters, tallies, source->resident_blocks != 0, false};
    bool finished = walk.executes && !memory
                        ? finish_untimed(source, &(OpenClusters){0}, threads, tallies, counters)
                        : source_walk(source, (RecordVisitor){begin_warp, visit, &walk, tallies});
    for (size_t i = 0; i < count; i++)
        count_executions(counters, &code[i],
                         &(InstructionCounters){.executed = tallies[i].executed,
                                                .active_lanes = tallies[i].active_lanes,
                                                .enabled_lanes = tallies[i].enabled_lanes});
    free(tallies);
    return finished;
}
