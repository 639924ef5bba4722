// Reading an operation's sources and writing its results, all 32 lanes at a time. Every lane is
// computed, and only the enabled ones are kept.
#pragma once

#include "isa/sass/semantics/operation.h"

#include <string.h>

// Compiles a function for AVX2 as well, and picks the version when the program starts.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

// So that each version of its caller gets its own.
#define INLINED static inline __attribute__((always_inline))

#define EACH_LANE for (unsigned lane = 0; lane < SASS_LANES; lane++)

#define SIGN_BIT UINT32_C(0x80000000)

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

INLINED uint32_t bit_if(bool condition, unsigned lane) {
    return lane_bits[lane] & (0 - (uint32_t)condition);
}

INLINED const Term *source(const Step *step, unsigned index) {
    return &step->operation->sources[index];
}

// What lies past the end of a bank reads as zero.
INLINED uint32_t constant_word(const Machine *machine, unsigned bank, uint64_t offset) {
    uint32_t word = 0;
    offset %= BANK_BYTES;
    if (offset + sizeof word <= machine->banks[bank].size)
        memcpy(&word, machine->banks[bank].data + offset, sizeof word);
    return word;
}

INLINED uint32_t uniform_word(const SassWarp *warp, unsigned reg, unsigned word) {
    return reg == ZERO_REGISTER ? 0 : warp->uniforms[reg + word];
}

// One word of an operand, as it is stored; `word` counts registers from the first.
INLINED void read_word(const Step *step, const Term *term, unsigned word, uint32_t *restrict out) {
    if (term->kind == TERM_REGISTER && term->reg != ZERO_REGISTER) {
        copy_lanes(out, step->warp->registers[term->reg + word], sizeof(Row));
        return;
    }
    uint32_t value = 0;
    if (term->kind == TERM_IMMEDIATE)
        value = (uint32_t)(term->value >> (32 * word));
    else if (term->kind == TERM_UNIFORM)
        value = uniform_word(step->warp, term->reg, word);
    else if (term->kind == TERM_CONSTANT)
        value = constant_word(step->machine, term->bank,
                              term->value + uniform_word(step->warp, term->uniform, 0) + 4 * word);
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
    Row row;
    read_integer(step, index, row);
    return row[lowest_bit(step->lanes)];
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

INLINED void write_word(const Step *step, unsigned word, const uint32_t *restrict values) {
    const Term *result = &step->operation->result;
    uint32_t lanes = step->lanes;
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
    EACH_LANE row[lane] ^= (row[lane] ^ values[lane]) & (0 - (uint32_t)in_mask(lanes, lane));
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

static inline void write_scalar(const Step *step, unsigned word, uint32_t value) {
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

// The lanes whose outcome is among those of the operation's comparison.
INLINED uint32_t comparison_holds(const Step *step, uint32_t less, uint32_t equal,
                                  uint32_t greater) {
    unsigned wanted = step->operation->comparison;
    return (wanted & IS_LESS ? less : 0) | (wanted & IS_EQUAL ? equal : 0) |
           (wanted & IS_GREATER ? greater : 0) |
           (wanted & IS_UNORDERED ? ~(less | equal | greater) : 0);
}

// Sets `mask` to comparison_holds for two arrays of any type.
#define COMPARE_LANES(mask, step, a, b)                                                            \
    do {                                                                                           \
        uint32_t less = 0, equal = 0, greater = 0;                                                 \
        EACH_LANE {                                                                                \
            less |= bit_if((a)[lane] < (b)[lane], lane);                                           \
            equal |= bit_if((a)[lane] == (b)[lane], lane);                                         \
            greater |= bit_if((a)[lane] > (b)[lane], lane);                                        \
        }                                                                                          \
        (mask) = comparison_holds(step, less, equal, greater);                                     \
    } while (0)

// A comparison is joined to a predicate source by .AND, .OR or .XOR.
INLINED uint32_t combine(const Step *step, uint32_t mask) {
    uint32_t other = read_condition(step, 0, UINT32_MAX);
    return has(step, MOD_OR) ? mask | other : has(step, MOD_XOR) ? mask ^ other : mask & other;
}

INLINED void write_comparison(const Step *step, uint32_t first, uint32_t second) {
    first = combine(step, first);
    second = combine(step, second);
    write_predicate(step, 0, first);
    write_predicate(step, 1, second);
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

INLINED int64_t sign_extend(uint64_t value, unsigned bits) {
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}
