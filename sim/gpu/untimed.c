#include "sim/gpu/untimed.h"

#include "sim/rules/coalesce.h"

typedef struct {
    const Launch *launch;
    MemorySystem *memory;
    Counters *counters;
    bool executes;
    uint64_t warps_unseen; // a recorded warp counts only once it has a record
} Walk;

static void begin_warp(void *context, uint64_t block, unsigned warp) {
    (void)block;
    Walk *walk = context;
    walk->counters->blocks += warp == 0;
    walk->warps_unseen = walk->warps_unseen * walk->executes + 1;
}

static bool visit(void *context, const Record *record) {
    Walk *walk = context;
    walk->counters->warps += walk->warps_unseen;
    walk->warps_unseen = 0;
    InstructionCounters *total = &walk->counters->total;
    total->executed++;
    total->active_lanes += count_bits(record->active);
    total->enabled_lanes += count_bits(record->guard);

    const Instruction *instruction = &walk->launch->code.items[record->instruction];
    if (!walk->memory || !record->addresses.lanes || record->addresses.space != SPACE_GLOBAL ||
        !instruction->access_bytes)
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

bool run_untimed(Source *source, MemorySystem *memory, Counters *counters) {
    Walk walk = {&source->launch, memory, counters, source->resident_blocks != 0, 0};
    return source_walk(source, (RecordVisitor){begin_warp, visit, &walk});
}
