#include "sim/stats/result.h"

#include <string.h>

// Ties go by address and text, never by position in the code, which depends on the trace's form.
static bool is_hotter(const HotInstruction *a, const HotInstruction *b) {
    if (a->warp_cycles != b->warp_cycles)
        return a->warp_cycles > b->warp_cycles;
    return a->pc != b->pc ? a->pc < b->pc : strcmp(a->text, b->text) < 0;
}

void result_offer_hot(KernelResult *result, HotInstruction instruction) {
    size_t position = result->hot_count;
    if (result->hot_count < HOT_INSTRUCTIONS)
        result->hot_count++;
    for (; position && is_hotter(&instruction, &result->hot[position - 1]); position--) {
        if (position < HOT_INSTRUCTIONS)
            result->hot[position] = result->hot[position - 1];
    }
    if (position < HOT_INSTRUCTIONS)
        result->hot[position] = instruction;
}

void counters_add_instruction(InstructionCounters *total, const InstructionCounters *part) {
    total->executed += part->executed;
    total->active_lanes += part->active_lanes;
    total->enabled_lanes += part->enabled_lanes;
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        total->stalls[stall] += part->stalls[stall];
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
    static const char *const names[] = {"blocks", "warps", "registers", "shared memory",
                                        "scalar registers"};
    return names[limit];
}
