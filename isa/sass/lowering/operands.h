// An operation's sources and results as values. Each mirrors its namesake in semantics/operands.h.
#pragma once

#include "isa/micro/doubles.h"
#include "isa/sass/lowering/lower.h"

// One instruction while it is lowered.
typedef struct {
    const SassLowering *kernel;
    const Operation *operation;
    Segment *segment;
    Value guard; // the mask of its predicate
    Value lanes; // those that are active and whose guard is true
} Lowerer;

#define LOWERING(meaning, rounds) void lower_##meaning(const Lowerer *lowerer);
#include "isa/sass/lowering/lowerings.def"
#undef LOWERING

static inline bool with(const Lowerer *lowerer, Modifier modifier) {
    return has_modifier(lowerer->operation, modifier);
}

static inline void require(const Lowerer *lowerer, bool condition) {
    segment_require(lowerer->segment, condition);
}

static inline Value literal(const Lowerer *lowerer, uint32_t value) {
    return number(&lowerer->segment->graph, value);
}

static inline const Term *term_of(const Lowerer *lowerer, unsigned index) {
    return &lowerer->operation->sources[index];
}

static inline bool has_signed_type(const Lowerer *lowerer) {
    return lowerer->operation->types[0].kind != 'U';
}

Value uniform_value(const Lowerer *lowerer, unsigned reg, unsigned word);
Value word_of_term(const Lowerer *lowerer, const Term *term, unsigned word);
Value source_bits(const Lowerer *lowerer, unsigned index);
Pair source_pair(const Lowerer *lowerer, unsigned index);
// With its "-" or "~".
Value source_integer(const Lowerer *lowerer, unsigned index);
Pair source_wide_integer(const Lowerer *lowerer, unsigned index);
// Refuses the instruction unless the source is a number.
uint32_t source_number(const Lowerer *lowerer, unsigned index);

Value predicate_mask(const Lowerer *lowerer, unsigned predicate);
// A predicate source, as a lane mask and as truths; `absent` if the instruction has none there.
Value condition_mask(const Lowerer *lowerer, unsigned index, bool absent);
Value condition_truths(const Lowerer *lowerer, unsigned index, bool absent);
// Joins a lane mask to the first predicate source, by .AND, .OR or .XOR.
Value combined(const Lowerer *lowerer, Value mask);

Value with_canonical_nan(Value a);

void put_word(const Lowerer *lowerer, unsigned word, Value value);
void put_pair(const Lowerer *lowerer, Pair value);
void put_mask_in(const Lowerer *lowerer, unsigned predicate, Value mask);
// These go to the operation's first or second predicate result.
void put_predicate_mask(const Lowerer *lowerer, unsigned index, Value mask);
void put_predicate(const Lowerer *lowerer, unsigned index, Value truths);
void put_comparison(const Lowerer *lowerer, Value truths);
