// What an instruction reads and writes of the state that each lane has for itself. Uniform
// registers are left out, since they cannot make lanes differ.
#pragma once

#include "sim/base/bits.h"

#include <stdbool.h>

// A value is a vector register, by its number, or one of these.
enum { FIRST_PREDICATE_VALUE = 256, FLAGS_VALUE = FIRST_PREDICATE_VALUE + 8, VALUE_WORDS = 5 };

typedef struct {
    uint64_t words[VALUE_WORDS];
} Values;

typedef struct {
    Values reads, writes; // the guard is among the reads
    bool guarded;         // so that lanes may keep their old values
    bool varies;          // its lanes may get different results from equal operands
    bool agrees;          // they get equal results from different ones
} Dataflow;

static inline void values_add(Values *values, unsigned value) {
    values->words[value / 64] |= bit(value % 64);
}

// Returns whether that added any.
static inline bool values_merge(Values *values, const Values *more) {
    uint64_t added = 0;
    for (unsigned i = 0; i < VALUE_WORDS; i++) {
        added |= more->words[i] & ~values->words[i];
        values->words[i] |= more->words[i];
    }
    return added != 0;
}

static inline bool values_overlap(const Values *a, const Values *b) {
    uint64_t common = 0;
    for (unsigned i = 0; i < VALUE_WORDS; i++)
        common |= a->words[i] & b->words[i];
    return common != 0;
}
