// What the memory accesses of a preview touch, and what they cost.
#pragma once

#include "sim/analytic/history.h"
#include "sim/base/sectors.h"
#include "sim/source/source.h"

// Two launches with the same instructions can still differ in these.
typedef enum {
    COST_LINES,         // of global memory, summed over the accesses
    COST_SHARED_PASSES, // through the banks
    COST_ATOMIC_PASSES, // as lanes of one warp meet
    COST_ATOMIC_WORDS,  // how many different ones the atomics share
    COSTS_OF_ACCESSES
} AccessCost;

enum { ATOMIC_WORD_BITS = 1 << 16 };

typedef struct {
    const Config *config;
    const Launch *launch;
    Range *ranges; // by instruction: the extremes of its loads, and then again of its stores
    uint64_t costs[COSTS_OF_ACCESSES];
    uint64_t atomic_words[ATOMIC_WORD_BITS / 64]; // a bit for each, modulo their number
} AccessSummary;

typedef ARRAY(Range) Ranges;

AccessSummary *accesses_new(const Config *config, const Launch *launch);
void accesses_free(AccessSummary *accesses);

bool accesses_want(const Instruction *instruction, bool with_shared);
// Returns the sectors of global memory that the record touches.
uint64_t accesses_add(AccessSummary *accesses, const Record *record);

// Puts them in order, and joins those that touch.
void ranges_merge(Ranges *ranges);
// They have been merged. The caller frees them.
Ranges accesses_ranges(const AccessSummary *accesses, bool loads, bool stores);
uint64_t lines_in(const Ranges *ranges);
