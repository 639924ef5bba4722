// Reading an operation's sources and writing its results, all 32 lanes at a time. Every lane is
// computed, and only the enabled ones are kept.
#pragma once

#include "isa/sass/semantics/operation.h"

#include <string.h>

#define EACH_LANE for (unsigned lane = 0; lane < SASS_LANES; lane++)

typedef uint64_t WideRow[SASS_LANES];

// memcpy would store 16 bytes at a time, which stalls the 32-byte loads that follow.
INLINED void copy_lanes(void *restrict to, const void *restrict from, size_t bytes) {
    typedef uint32_t Chunk __attribute__((vector_size(32), aligned(1), may_alias));
#pragma GCC unroll 8
    for (size_t i = 0; i < bytes / sizeof(Chunk); i++)
        ((Chunk *)to)[i] = ((const Chunk *)from)[i];
}

static const Row lane_bits = {1U << 0,  1U << 1,  1U << 2,  1U << 3,  1U << 4,  1U << 5,  1U << 6,
                              1U << 7,  1U << 8,  1U << 9,  1U << 10, 1U << 11, 1U << 12, 1U << 13,
                              1U << 14, 1U << 15, 1U << 16, 1U << 17, 1U << 18, 1U << 19, 1U << 20,
                              1U << 21, 1U << 22, 1U << 23, 1U << 24, 1U << 25, 1U << 26, 1U << 27,
                              1U << 28, 1U << 29, 1U << 30, 1U << 31};

INLINED bool in_mask(uint32_t mask, unsigned lane) {
    return (mask & lane_bits[lane]) != 0;
}

INLINED uint32_t all_if(bool condition) {
    return 0 - (uint32_t)condition;
}

INLINED uint32_t bit_if(bool condition, unsigned lane) {
    return lane_bits[lane] & all_if(condition);
}

INLINED uint32_t choose_bits(uint32_t selector, uint32_t if_set, uint32_t if_clear) {
    return if_clear ^ (selector & (if_set ^ if_clear));
}

INLINED const Term *source(const Step *step, unsigned index) {
    return &step->operation->sources[index];
}

// What lies past the end of a bank reads as zero.
INLINED uint32_t constant_word(const Machine *machine, unsigned bank, uint64_t offset) {
    uint32_t word = 0;
    offset %= BANK_BYTES;
    if (offset + sizeof word <= as_sass(machine)->banks[bank].size)
        memcpy(&word, as_sass(machine)->banks[bank].data + offset, sizeof word);
    return word;
}

INLINED uint32_t uniform_word(const SassWarp *warp, unsigned reg, unsigned word) {
    return reg == ZERO_REGISTER ? 0 : warp->uniforms[reg + word];
}

INLINED const uint32_t *register_row(const Step *step, unsigned reg, unsigned word) {
    static const Row zeros;
    return reg == ZERO_REGISTER ? zeros : step->warp->registers[reg + word];
}

// Of an operand that all lanes have in common.
INLINED uint32_t shared_word(const Step *step, const Term *term, unsigned word) {
    if (term->kind == TERM_IMMEDIATE)
        return (uint32_t)(term->value >> (32 * word));
    if (term->kind == TERM_UNIFORM)
        return uniform_word(step->warp, term->reg, word);
    if (term->kind == TERM_CONSTANT)
        return constant_word(step->machine, term->bank,
                             term->value + uniform_word(step->warp, term->uniform, 0) + 4 * word);
    return 0;
}

// One word of an operand, as it is stored; `word` counts registers from the first.
INLINED void read_word(const Step *step, const Term *term, unsigned word, uint32_t *restrict out) {
    if (term->kind == TERM_REGISTER) {
        copy_lanes(out, register_row(step, term->reg, word), sizeof(Row));
        return;
    }
    uint32_t value = shared_word(step, term, word);
    EACH_LANE out[lane] = value;
}

INLINED void read_bits(const Step *step, unsigned index, uint32_t *restrict out) {
    read_word(step, source(step, index), 0, out);
}

// With its "-" or "~".
INLINED void read_integer(const Step *step, unsigned index, uint32_t *restrict out) {
    const Term *term = source(step, index);
    read_bits(step, index, out);
    if (term->negated || term->inverted)
        EACH_LANE out[lane] = ~out[lane] + term->negated;
}

INLINED void read_pair(const Step *step, const Term *term, uint64_t *restrict out) {
    Row low;
    Row high;
    read_word(step, term, 0, low);
    read_word(step, term, 1, high);
    EACH_LANE out[lane] = (uint64_t)high[lane] << 32 | low[lane];
}

INLINED void read_wide_integer(const Step *step, unsigned index, uint64_t *restrict out) {
    const Term *term = source(step, index);
    read_pair(step, term, out);
    if (term->negated || term->inverted)
        EACH_LANE out[lane] = ~out[lane] + term->negated;
}

// The value in the first enabled lane, for an operand that is the same in all.
static inline uint32_t read_scalar(const Step *step, unsigned index) {
    const Term *term = source(step, index);
    uint32_t value = term->kind == TERM_REGISTER
                         ? register_row(step, term->reg, 0)[lowest_bit(step->lanes)]
                         : shared_word(step, term, 0);
    return term->negated || term->inverted ? ~value + term->negated : value;
}

// The lanes for which a predicate source is true; `absent` if the instruction has none there.
INLINED uint32_t read_condition(const Step *step, unsigned index, uint32_t absent) {
    const Term *term = &step->operation->conditions[index];
    uint32_t mask = 0;
    if (term->kind == TERM_NONE)
        return absent;
    if (term->kind == TERM_PREDICATE) {
        mask = step->warp->predicates[term->reg];
    } else {
        Row row;
        read_word(step, term, 0, row);
        EACH_LANE mask |= bit_if(row[lane] & SIGN_BIT, lane);
    }
    return term->inverted ? ~mask : mask;
}

INLINED void write_lanes_of(const Step *step, const Term *result, unsigned word,
                            const uint32_t *restrict values, uint32_t lanes) {
    if (result->kind == TERM_NONE || result->reg == ZERO_REGISTER)
        return;
    if (result->kind == TERM_UNIFORM) {
        step->warp->uniforms[result->reg + word] = values[lowest_bit(lanes)];
        return;
    }
    uint32_t *restrict row = step->warp->registers[result->reg + word];
    if (lanes == UINT32_MAX) {
        copy_lanes(row, values, sizeof(Row));
        return;
    }
    EACH_LANE row[lane] = choose_bits(all_if(in_mask(lanes, lane)), values[lane], row[lane]);
}

INLINED void write_lanes(const Step *step, unsigned word, const uint32_t *restrict values,
                         uint32_t lanes) {
    write_lanes_of(step, &step->operation->result, word, values, lanes);
}

INLINED void write_word(const Step *step, unsigned word, const uint32_t *restrict values) {
    write_lanes(step, word, values, step->lanes);
}

INLINED void write_result(const Step *step, const uint32_t *restrict values) {
    write_word(step, 0, values);
}

INLINED void write_pair(const Step *step, const uint64_t *restrict values) {
    Row low;
    Row high;
    EACH_LANE {
        low[lane] = (uint32_t)values[lane];
        high[lane] = (uint32_t)(values[lane] >> 32);
    }
    write_word(step, 0, low);
    write_word(step, 1, high);
}

INLINED void write_scalar(const Step *step, unsigned word, uint32_t value) {
    const Term *result = &step->operation->result;
    if (result->kind == TERM_UNIFORM && result->reg != ZERO_REGISTER) {
        step->warp->uniforms[result->reg + word] = value;
        return;
    }
    Row row;
    EACH_LANE row[lane] = value;
    write_word(step, word, row);
}

INLINED void set_predicate(const Step *step, unsigned predicate, uint32_t mask) {
    uint32_t *stored = &step->warp->predicates[predicate];
    if (predicate % FIRST_UNIFORM_PREDICATE == TRUE_PREDICATE)
        return;
    if (predicate >= FIRST_UNIFORM_PREDICATE)
        *stored = mask & step->lanes ? UINT32_MAX : 0;
    else
        *stored ^= (*stored ^ mask) & step->lanes;
}

INLINED void write_predicate(const Step *step, unsigned index, uint32_t mask) {
    set_predicate(step, step->operation->predicate_results[index], mask);
}

INLINED bool wants_predicate(const Step *step, unsigned index) {
    return step->operation->predicate_results[index] % FIRST_UNIFORM_PREDICATE != TRUE_PREDICATE;
}

// Sets `mask` to the lanes in which the operation's comparison holds, for two arrays of any type.
// Lanes with no outcome of the three are unordered.
#define COMPARE_LANES(mask, step, a, b)                                                            \
    do {                                                                                           \
        unsigned wanted = (step)->operation->comparison;                                           \
        uint32_t unordered = all_if(wanted & IS_UNORDERED);                                        \
        uint32_t less = all_if(wanted & IS_LESS) ^ unordered;                                      \
        uint32_t equal = all_if(wanted & IS_EQUAL) ^ unordered;                                    \
        uint32_t greater = all_if(wanted & IS_GREATER) ^ unordered;                                \
        uint32_t differs = 0;                                                                      \
        EACH_LANE differs |= lane_bits[lane] & ((all_if((a)[lane] < (b)[lane]) & less) |           \
                                                (all_if((a)[lane] == (b)[lane]) & equal) |         \
                                                (all_if((a)[lane] > (b)[lane]) & greater));        \
        (mask) = differs ^ unordered;                                                              \
    } while (0)

// A comparison is joined to a predicate source by .AND, .OR or .XOR.
INLINED uint32_t combine(const Step *step, uint32_t mask) {
    uint32_t other = read_condition(step, 0, UINT32_MAX);
    return has(step, MOD_OR) ? mask | other : has(step, MOD_XOR) ? mask ^ other : mask & other;
}

INLINED void write_comparison(const Step *step, uint32_t first, uint32_t second) {
    first = combine(step, first);
    if (wants_predicate(step, 1))
        write_predicate(step, 1, combine(step, second));
    write_predicate(step, 0, first);
}

INLINED bool is_unsigned(const Step *step) {
    return step->operation->types[0].kind == 'U';
}

// How far to shift an operand down to reach the byte or half that it names.
INLINED unsigned part_shift(const Term *term) {
    return term->part == PART_H1_H1                         ? 16
           : term->part >= PART_B1 && term->part <= PART_B3 ? 8U * (term->part - PART_B1 + 1U)
                                                            : 0;
}
