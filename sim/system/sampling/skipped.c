#include "sim/system/sampling/skipped.h"

#include "isa/floats.h"
#include "sim/rules/coalesce.h"
#include "sim/source/walk.h"

#include <xxhash.h>

enum { MOST_LINES = 1 << 16 }; // that are given other values

void skipped_mark(SkippedData *skipped, Range lines, bool is_skipped) {
    SkippedData kept = {0};
    ARRAY_FOR_EACH(const Range, old, skipped) {
        if (old->first < lines.first)
            ARRAY_PUSH(&kept, (Range){old->first, min_u64(old->end, lines.first)});
        if (old->end > lines.end)
            ARRAY_PUSH(&kept, (Range){max_u64(old->first, lines.end), old->end});
    }
    if (is_skipped)
        ARRAY_PUSH(&kept, lines);
    ranges_merge(&kept);
    free(skipped->items);
    *skipped = kept;
}

static bool overlaps(const SkippedData *skipped, Range lines) {
    size_t low = 0;
    for (size_t high = skipped->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (skipped->items[middle].end <= lines.first)
            low = middle + 1;
        else
            high = middle;
    }
    return low < skipped->count && skipped->items[low].first < lines.end;
}

static Range lines_of(Rows rows, Extent extent) {
    uint64_t end = rows.address + (extent.depth - 1) * rows.slice_pitch +
                   (extent.height - 1) * rows.pitch + extent.width;
    return (Range){rows.address / LINE_BYTES, divide_up(end, LINE_BYTES)};
}

void skipped_follow_transfer(SkippedData *skipped, const Command *command) {
    if (skipped->count && transfer_bytes(command) > 0)
        skipped_mark(skipped, lines_of(command->to, command->extent),
                     command->kind != COMMAND_FILL &&
                         overlaps(skipped, lines_of(command->from, command->extent)));
}

typedef struct {
    const SkippedData *skipped;
    Source *source;
    Tally *tallies;
    ARRAY(uint64_t) lines; // skipped ones that the first trial read
    bool is_first;
    uint64_t hash; // of the trial's addresses and of how often each instruction ran
} Trial;

static void note_skipped_lines(Trial *trial, const Instruction *instruction, const Record *record) {
    LineAccess lines[MAX_COALESCED_LINES];
    unsigned count = coalesce(&record->addresses, instruction->access_bytes, lines);
    for (unsigned i = 0; i < count && trial->lines.count < MOST_LINES; i++) {
        if (overlaps(trial->skipped, (Range){lines[i].line, lines[i].line + 1}))
            ARRAY_PUSH(&trial->lines, lines[i].line);
    }
}

static bool hash_record(void *context, const Record *record) {
    Trial *trial = context;
    const Instruction *instruction = &trial->source->launch.code.items[record->instruction];
    const Addresses *addresses = &record->addresses;
    tally_record(trial->tallies, record);
    if (!addresses->lanes || !trial->tallies[record->instruction].wants_records)
        return true;
    FOR_EACH_BIT(lane, addresses->lanes)
        trial->hash = trial->hash * 31 + scramble(lane_address(addresses, (unsigned)lane));
    // AMD's scalar loads read global memory.
    bool is_global = addresses->space == SPACE_GLOBAL || addresses->space == SPACE_CONSTANT;
    if (trial->is_first && is_global && instruction->action != ACTION_STORE)
        note_skipped_lines(trial, instruction, record);
    return true;
}

// Small integers are what counts, flags and indices hold. The others are floats near 1 and -1.
static uint32_t other_value(uint64_t word, bool is_small) {
    uint32_t random = scramble(word);
    return is_small ? random % 8 : bits_of_float(0.5F) + (random & (SIGN_BIT | 0xffffff));
}

static void pretend(const Trial *trial, bool is_small) {
    ARRAY_FOR_EACH(const uint64_t, line, &trial->lines) {
        uint32_t words[LINE_BYTES / WORD_BYTES];
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = other_value(*line * COUNT_OF(words) + i, is_small);
        trial->source->domain_ops->pretend(trial->source, *line * LINE_BYTES, words, sizeof words);
    }
}

// Returns how many instructions ran, which is `patience` or more if it was given up. A fault ends a
// cluster early, and so shows in the hash.
static uint64_t run_trial(Trial *trial, uint64_t patience) {
    Source *source = trial->source;
    const Launch *launch = &source->launch;
    uint64_t size = volume(launch->cluster);
    uint64_t clusters = volume(launch->grid) / size;
    Cycle clock = 0;
    trial->hash = 0;
    for (size_t i = 0; i < launch->code.count; i++)
        trial->tallies[i] = (Tally){.wants_records = launch->code.items[i].access_bytes &&
                                                     may_want_records(&launch->code.items[i])};
    for (uint64_t i = 0; i < min_u64(clusters, 2); i++) {
        uint64_t next = i * (clusters / 2) * size;
        Cluster cluster = {0};
        if (source->domain_ops->begin_dry_run(source, 0) &&
            open_cluster(source, &next, (RecordVisitor){0}, &cluster))
            walk_alone(source, &cluster, (RecordVisitor){NULL, hash_record, trial, trial->tallies},
                       &clock, patience);
        close_cluster(source, &cluster);
    }
    source->domain_ops->end_dry_runs(source);
    for (size_t i = 0; i < launch->code.count; i++)
        trial->hash =
            XXH3_64bits_withSeed(&trial->tallies[i].active_lanes, sizeof(uint64_t), trial->hash);
    return clock;
}

Dependence skipped_dependence(const SkippedData *skipped, Source *executor) {
    enum { PATIENCE = 1 << 21 };
    if (!skipped->count || !executor->domain_ops)
        return READS_NO_SKIPPED_DATA;
    Trial trial = {.skipped = skipped,
                   .source = executor,
                   .is_first = true,
                   .tallies = NEW_ARRAY(Tally, executor->launch.code.count)};
    uint64_t length = run_trial(&trial, PATIENCE);
    uint64_t hash = trial.hash;
    trial.is_first = false;
    for (int is_small = 0; trial.lines.count && trial.hash == hash && is_small < 2; is_small++) {
        pretend(&trial, is_small);
        run_trial(&trial, min_u64(2 * length, PATIENCE));
    }
    free(trial.lines.items);
    free(trial.tallies);
    return trial.hash != hash  ? STEERED_BY_SKIPPED_DATA
           : trial.lines.count ? COMPUTES_WITH_SKIPPED_DATA
                               : READS_NO_SKIPPED_DATA;
}
