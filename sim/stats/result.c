#include "sim/stats/result.h"

#include "sim/base/bits.h"

#include <string.h>

void detail_free(Detail *detail) {
    free(detail->warps.items);
    free(detail->instructions.items);
    free(detail->activity.points.items);
    free(detail->events.items);
}

static uint64_t time_spent(const HotInstruction *instruction) {
    return instruction->warp_cycles;
}

static uint64_t time_lost(const HotInstruction *instruction) {
    return instruction->counters.lost_lane_cycles;
}

typedef uint64_t (*Heat)(const HotInstruction *instruction);

// Ties go by address and text, never by position in the code, which depends on the trace's form.
static bool is_hotter(const HotInstruction *a, const HotInstruction *b, Heat heat) {
    if (heat(a) != heat(b))
        return heat(a) > heat(b);
    return a->pc != b->pc ? a->pc < b->pc : strcmp(a->text, b->text) < 0;
}

static void offer(HotInstruction *list, size_t *count, const HotInstruction *instruction,
                  Heat heat) {
    size_t position = *count;
    if (*count < HOT_INSTRUCTIONS)
        ++*count;
    for (; position && is_hotter(instruction, &list[position - 1], heat); position--) {
        if (position < HOT_INSTRUCTIONS)
            list[position] = list[position - 1];
    }
    if (position < HOT_INSTRUCTIONS)
        list[position] = *instruction;
}

void result_offer_hot(KernelResult *result, HotInstruction instruction) {
    offer(result->hot, &result->hot_count, &instruction, time_spent);
}

void result_offer_branch(KernelResult *result, HotInstruction instruction) {
    offer(result->branches, &result->branch_count, &instruction, time_lost);
}

void counters_add_instruction(InstructionCounters *total, const InstructionCounters *part) {
    total->executed += part->executed;
    total->active_lanes += part->active_lanes;
    total->enabled_lanes += part->enabled_lanes;
    total->splits += part->splits;
    total->lost_lane_cycles += part->lost_lane_cycles;
    total->sectors += part->sectors;
    total->passes += part->passes;
    total->conflicts += part->conflicts;
    total->lost_lane_slots += part->lost_lane_slots;
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        total->stalls[stall] += part->stalls[stall];
}

typedef union {
    Counters counters;
    uint64_t counts[sizeof(Counters) / sizeof(uint64_t)];
} Counts;

// These few are not sums.
static void take_sums(Counters *total, Counters sums, const Counters *other) {
    sums.most_splits = max_u64(total->most_splits, other->most_splits);
    sums.most_regions = max_u64(total->most_regions, other->most_regions);
    sums.most_tmem_columns = max_u64(total->most_tmem_columns, other->most_tmem_columns);
    *total = sums;
}

void counters_merge(Counters *total, const Counters *part) {
    Counts sums = {*total};
    const Counts added = {*part};
    for (size_t i = 0; i < COUNT_OF(sums.counts); i++)
        sums.counts[i] += added.counts[i];
    take_sums(total, sums.counters, part);
}

void counters_extend(Counters *total, const Counters *from, const Counters *to, double factor) {
    Counts sums = {*total};
    const Counts first = {*from};
    const Counts last = {*to};
    for (size_t i = 0; i < COUNT_OF(sums.counts); i++)
        sums.counts[i] += (uint64_t)(factor * (double)(max_u64(last.counts[i], first.counts[i]) -
                                                       first.counts[i]));
    take_sums(total, sums.counters, to);
    // A miss is counted later than its request, so a short stretch can have more of them.
    for (AccessKind kind = 0; kind < ACCESS_KIND_COUNT; kind++)
        total->l2_misses[kind] = min_u64(total->l2_misses[kind], total->l2_sectors[kind]);
    total->llc_read_misses = min_u64(total->llc_read_misses, total->llc_sectors_read);
    total->dram_row_hits = min_u64(total->dram_row_hits, total->dram_requests);
}

double floating_operations(const Counters *counters) {
    const uint64_t *lanes = counters->arithmetic;
    double operations = 2 * (double)counters->tensor_products;
    for (Arithmetic kind = ARITHMETIC_FP16_ADD; kind < ARITHMETIC_COUNT; kind++)
        operations += (double)lanes[kind];
    return operations + (double)(lanes[ARITHMETIC_FP16_FMA] + lanes[ARITHMETIC_FP32_FMA] +
                                 lanes[ARITHMETIC_FP64_FMA]);
}

uint64_t warp_cycles_of(const InstructionCounters *counters) {
    uint64_t cycles = 0;
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        cycles += counters->stalls[stall];
    return cycles;
}

Stall main_stall(const InstructionCounters *counters) {
    Stall main = 0;
    for (Stall stall = 1; stall < STALL_COUNT; stall++) {
        if (counters->stalls[stall] > counters->stalls[main])
            main = stall;
    }
    return main;
}

static const struct {
    const char *name, *meaning;
} stalls[] = {
#define STALL(id, name, meaning) {name, meaning},
#include "sim/stats/stalls.def"
#undef STALL
};

const char *stall_name(Stall stall) {
    return stalls[stall].name;
}

const char *stall_meaning(Stall stall) {
    return stalls[stall].meaning;
}

const char *occupancy_limit_name(OccupancyLimit limit) {
    static const char *const names[] = {"blocks",           "warps",   "registers", "shared memory",
                                        "scalar registers", "barriers"};
    return names[limit];
}
