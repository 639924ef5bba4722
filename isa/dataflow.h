// What an instruction reads and writes of the state that each lane has for itself. Uniform
// registers are left out, since they cannot make lanes differ.
#pragma once

#include "sim/base/bits.h"

#include <stdbool.h>

// A value is a vector register, by its number, or one of these. A slot is one of the first words of
// the stack frame, to which the compiler spills registers.
enum {
    FIRST_PREDICATE_VALUE = 256,
    FLAGS_VALUE = FIRST_PREDICATE_VALUE + 8,
    FIRST_TEMPORARY_VALUE = 288, // These are for the analysis itself.
    TEMPORARIES = 32,
    FIRST_SLOT_VALUE = 320,
    STACK_SLOTS = 256,
    VALUE_WORDS = (FIRST_SLOT_VALUE + STACK_SLOTS) / 64
};

typedef struct {
    uint64_t words[VALUE_WORDS];
} Values;

typedef struct {
    Values reads, writes; // the guard is among the reads
    Values keeps;         // Lanes may keep their old values of these, as under a guard.
    bool varies;          // its lanes may get different results from equal operands
    bool agrees;          // they get equal results from different ones
    bool spoils_slots;    // Nothing is known of the stack frame after it.
    uint16_t guard;       // The value that guards it, or 0.
    bool guard_inverted;
    bool is_partial; // Even the lanes that its guard enables may keep old values.
} Dataflow;

static inline void values_add(Values *values, unsigned value) {
    values->words[value / 64] |= bit(value % 64);
}

static inline void values_remove(Values *values, unsigned value) {
    values->words[value / 64] &= ~bit(value % 64);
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

static inline bool values_have(const Values *values, unsigned value) {
    return values->words[value / 64] >> (value % 64) & 1;
}

static inline bool values_any(const Values *values) {
    return values_overlap(values, values);
}

static inline Values every_value(void) {
    Values all;
    for (unsigned i = 0; i < VALUE_WORDS; i++)
        all.words[i] = UINT64_MAX;
    return all;
}

static inline void values_add_slots(Values *values) {
    for (unsigned i = FIRST_SLOT_VALUE / 64; i < VALUE_WORDS; i++)
        values->words[i] = UINT64_MAX;
}

// Removes those that the instruction is sure to replace.
static inline void values_overwrite(Values *values, const Dataflow *dataflow) {
    for (unsigned i = 0; i < VALUE_WORDS; i++)
        values->words[i] &= ~dataflow->writes.words[i] | dataflow->keeps.words[i];
}
