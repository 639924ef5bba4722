#include "sim/system/sampling/accesses.h"

#include "sim/rules/box.h"
#include "sim/rules/passes.h"

AccessSummary *accesses_new(const Config *config, const Launch *launch) {
    AccessSummary *accesses = NEW(AccessSummary);
    accesses->config = config;
    accesses->launch = launch;
    accesses->ranges = NEW_ARRAY(Range, 2 * launch->code.count);
    return accesses;
}

void accesses_free(AccessSummary *accesses) {
    free(accesses->ranges);
    free(accesses);
}

bool accesses_want(const Instruction *instruction, bool with_shared) {
    Space space = instruction->space;
    return instruction->action == ACTION_BULK_COPY ||
           (instruction->access_bytes && (space == SPACE_GLOBAL || space == SPACE_GENERIC ||
                                          (with_shared && space == SPACE_SHARED)));
}

static void widen(AccessSummary *accesses, const Record *record, bool is_store, Range by) {
    Range *range = &accesses->ranges[is_store * accesses->launch->code.count + record->instruction];
    *range = (Range){range->end ? min_u64(range->first, by.first) : by.first,
                     max_u64(range->end, by.end)};
}

static uint64_t add_box(AccessSummary *accesses, const Record *record) {
    BoxWalk box = box_walk(record->operands, record->operand_count);
    if (box_is_done(&box))
        return 0;
    uint64_t end = box.address + box.row_bytes;
    for (unsigned axis = 0; axis < BOX_AXES; axis++)
        end += (box.counts[axis] - 1) * box.pitches[axis];
    if (end > box.address)
        widen(accesses, record, record_copy_kind(record) == BULK_STORE,
              (Range){box.address / LINE_BYTES, (end - 1) / LINE_BYTES + 1});
    return box.rows * box.row_bytes / SECTOR_BYTES;
}

static void add_atomic_words(AccessSummary *accesses, LineAccess access) {
    uint64_t first = access.line * (LINE_BYTES / WORD_BYTES) % ATOMIC_WORD_BITS;
    uint64_t *seen = &accesses->atomic_words[first / 64];
    uint64_t words = (uint64_t)access.words << first % 64;
    accesses->costs[COST_ATOMIC_WORDS] += (uint64_t)__builtin_popcountll(words & ~*seen);
    *seen |= words;
}

static uint64_t add_global(AccessSummary *accesses, const Instruction *instruction,
                           const Record *record) {
    bool is_atomic = instruction->action == ACTION_ATOMIC || instruction->action == ACTION_REDUCE;
    LineAccess lines[MAX_COALESCED_LINES];
    unsigned count = coalesce(&record->addresses, instruction->access_bytes, lines);
    uint64_t sectors = 0;
    for (unsigned i = 0; i < count; i++) {
        sectors += count_sectors(sectors_touched(lines[i].words));
        widen(accesses, record, instruction->action == ACTION_STORE,
              (Range){lines[i].line, lines[i].line + 1});
        if (is_atomic) {
            widen(accesses, record, true, (Range){lines[i].line, lines[i].line + 1});
            add_atomic_words(accesses, lines[i]);
        }
    }
    accesses->costs[COST_LINES] += count;
    if (is_atomic)
        accesses->costs[COST_ATOMIC_PASSES] +=
            bank_cost(&record->addresses, instruction->access_bytes, LINE_BYTES / WORD_BYTES,
                      BANKS_ATOMIC)
                .passes;
    return sectors;
}

uint64_t accesses_add(AccessSummary *accesses, const Record *record) {
    const Instruction *instruction = &accesses->launch->code.items[record->instruction];
    uint64_t sectors = instruction->action == ACTION_BULK_COPY ? add_box(accesses, record) : 0;
    if (record->addresses.lanes && record->addresses.space == SPACE_GLOBAL)
        return sectors + add_global(accesses, instruction, record);
    if (record->addresses.lanes && record->addresses.space == SPACE_SHARED &&
        instruction->access_bytes)
        accesses->costs[COST_SHARED_PASSES] +=
            shared_bank_cost(accesses->config, instruction, &record->addresses, NULL).passes;
    return sectors;
}

static int by_first(const void *a, const void *b) {
    uint64_t first = ((const Range *)a)->first;
    uint64_t second = ((const Range *)b)->first;
    return (first > second) - (first < second);
}

void ranges_merge(Ranges *ranges) {
    if (!ranges->count)
        return;
    qsort(ranges->items, ranges->count, sizeof *ranges->items, by_first);
    Range *last = ranges->items;
    ARRAY_FOR_EACH(const Range, range, ranges) {
        if (range->first > last->end)
            *++last = *range;
        last->end = max_u64(last->end, range->end);
    }
    ranges->count = (size_t)(last + 1 - ranges->items);
}

Ranges accesses_ranges(const AccessSummary *accesses, bool loads, bool stores) {
    size_t count = accesses->launch->code.count;
    Ranges ranges = {0};
    for (size_t i = loads ? 0 : count; i < (stores ? 2 : 1) * count; i++) {
        if (accesses->ranges[i].end)
            ARRAY_PUSH(&ranges, accesses->ranges[i]);
    }
    ranges_merge(&ranges);
    return ranges;
}

uint64_t lines_in(const Ranges *ranges) {
    uint64_t lines = 0;
    ARRAY_FOR_EACH(const Range, range, ranges)
        lines += range->end - range->first;
    return lines;
}
