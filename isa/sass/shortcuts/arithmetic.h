// The shortcuts that work on registers alone.
#pragma once

#include "isa/sass/semantics/formats.h"
#include "isa/sass/shortcuts/chunks.h"
#include "isa/sass/shortcuts/shortcut.h"

// One execution of a shortcut.
typedef struct {
    const Shortcut *shortcut;
    SassWarp *warp;
    uint32_t *registers;
    uint32_t lanes;
} Go;

INLINED uint32_t widened(int32_t number) {
    return (uint32_t)number;
}

INLINED bool flagged(Go go, unsigned flag) {
    return go.shortcut->flags & flag;
}

INLINED uint32_t flip_of(Go go, unsigned flag) {
    return all_if(flagged(go, flag));
}

INLINED uint32_t b_number(Go go) {
    return go.shortcut->b_number +
           widened(go.shortcut->b_factor) * go.warp->uniforms[go.shortcut->uniform];
}

INLINED uint32_t c_number(Go go) {
    return go.shortcut->c_number +
           widened(go.shortcut->c_factor) * go.warp->uniforms[go.shortcut->uniform];
}

INLINED uint32_t condition_of(Go go) {
    return go.warp->predicates[go.shortcut->condition] ^ flip_of(go, INVERTS_CONDITION);
}

INLINED void put_predicate(Go go, uint32_t mask) {
    uint32_t *stored = &go.warp->predicates[go.shortcut->predicate_result];
    *stored = choose_bits(go.lanes, mask, *stored);
}

// Sets the result to an expression of the chunks `a`, `b` and `c` of the rows.
#define COMPUTE(go, expression)                                                                    \
    do {                                                                                           \
        Chunk results[SASS_LANES / CHUNK_LANES];                                                   \
        EACH_CHUNK {                                                                               \
            ROWS_AT(go, at);                                                                       \
            results[at / CHUNK_LANES] = (expression);                                              \
        }                                                                                          \
        put_row(go, 0, results);                                                                   \
    } while (0)

#define ROWS_AT(go, at)                                                                            \
    __attribute__((unused)) const Chunk a = chunk_at((go).registers + (go).shortcut->a, at),       \
                                        b = chunk_at((go).registers + (go).shortcut->b, at),       \
                                        c = chunk_at((go).registers + (go).shortcut->c, at)

INLINED void put_row(Go go, unsigned word, const Chunk *values) {
    uint32_t *row = go.registers + go.shortcut->result + word * SASS_LANES;
    if (go.lanes == UINT32_MAX) {
        EACH_CHUNK put_chunk(row, at, values[at / CHUNK_LANES], UINT32_MAX);
    } else {
        EACH_CHUNK put_chunk(row, at, values[at / CHUNK_LANES], go.lanes);
    }
}

INLINED void put_common(Go go, unsigned word, uint32_t number) {
    if (flagged(go, UNIFORM_RESULT)) {
        go.warp->uniforms[go.shortcut->result + word] = number;
        return;
    }
    Chunk values[SASS_LANES / CHUNK_LANES];
    EACH_CHUNK values[at / CHUNK_LANES] = chunk_of(number);
    put_row(go, word, values);
}

INLINED void go_sum(Go go) {
    uint32_t number = b_number(go);
    uint32_t flip = flip_of(go, FLIPS_B);
    COMPUTE(go, (a << go.shortcut->shift) + (b ^ flip) + c + number);
}

INLINED Chunk add_with_carry_out(Chunk a, Chunk b, unsigned at, uint32_t *carries) {
    *carries |= lanes_below(a + b, a) << at;
    return a + b;
}

INLINED void go_carrying_sum(Go go) {
    uint32_t number = b_number(go);
    uint32_t carries = 0;
    COMPUTE(go, add_with_carry_out(a << go.shortcut->shift, b + number, at, &carries));
    put_predicate(go, carries);
}

INLINED Chunk shifted_in(Chunk high, Chunk low, unsigned up, bool is_signed) {
    if (is_signed)
        return (Chunk)((SignedChunk)low >> 1 >> (31 - up));
    return high << up | low >> 1 >> (31 - up);
}

INLINED void go_high_sum(Go go, bool is_signed) {
    uint32_t number = b_number(go);
    uint32_t carries = condition_of(go);

    COMPUTE(go, shifted_in(c, a, go.shortcut->shift, is_signed) + b +
                    chunk_select(carries >> at, chunk_of(number + 1), chunk_of(number)));
}

INLINED void go_multiply_add(Go go) {
    uint32_t factor = b_number(go);
    uint32_t addend = c_number(go);
    COMPUTE(go, a * (b + factor) + c + addend);
}

INLINED void go_index(Go go) {
    const Shortcut *shortcut = go.shortcut;
    uint32_t low_number = c_number(go);
    uint32_t high_number =
        shortcut->b_number + widened(shortcut->c_factor) * go.warp->uniforms[shortcut->uniform + 1];
    uint32_t extension = flagged(go, SIGNED_SOURCES) ? UINT32_MAX : (1U << shortcut->shift) - 1;
    Chunk low[SASS_LANES / CHUNK_LANES];
    Chunk high[SASS_LANES / CHUNK_LANES];
    EACH_CHUNK {
        ROWS_AT(go, at);
        Chunk scaled = a << shortcut->shift;
        low[at / CHUNK_LANES] = scaled + c + low_number;
        high[at / CHUNK_LANES] = ((Chunk)((SignedChunk)a >> (32 - shortcut->shift)) & extension) +
                                 b + high_number - (Chunk)(low[at / CHUNK_LANES] < scaled);
    }
    put_row(go, 0, low);
    put_row(go, 1, high);
}

INLINED Chunk noting_zeros(Chunk values, unsigned at, uint32_t *zeros) {
    *zeros |= lanes_equal(values, chunk_of(0)) << at;
    return values;
}

INLINED void go_bitwise(Go go) {
    uint32_t number = b_number(go);
    uint32_t both = all_if(go.shortcut->variant & KEEPS_AND);
    uint32_t either = all_if(go.shortcut->variant & KEEPS_XOR);
    uint32_t zeros = 0;
    COMPUTE(go,
            noting_zeros((a & (b + number) & both) ^ ((a ^ (b + number)) & either), at, &zeros));
    if (go.shortcut->predicate_result != TRUE_PREDICATE)
        put_predicate(go, ~zeros);
}

INLINED void go_select(Go go) {
    uint32_t number = b_number(go);
    uint32_t first = condition_of(go);
    COMPUTE(go, chunk_select(first >> at, a, b + number));
}

INLINED void go_compare(Go go) {
    uint32_t bias = flagged(go, SIGNED_SOURCES) ? SIGN_BIT : 0;
    uint32_t number = b_number(go) + bias;
    uint32_t less = 0;
    uint32_t equal = 0;
    EACH_CHUNK {
        ROWS_AT(go, at);
        less |= lanes_below(a + bias, b + number) << at;
        equal |= lanes_equal(a + bias, b + number) << at;
    }
    unsigned wanted = go.shortcut->variant;
    uint32_t holds = (less & all_if(wanted & IS_LESS)) | (equal & all_if(wanted & IS_EQUAL)) |
                     (~(less | equal) & all_if(wanted & IS_GREATER));
    uint32_t other = condition_of(go);
    put_predicate(go, choose_bits(flip_of(go, JOINS_BY_OR), holds | other, holds & other));
}

INLINED Chunk with_canonical_nans(FloatChunk values) {
    return chunk_select(lanes_below(chunk_of(EXPONENT_BITS), (Chunk)values & ~SIGN_BIT),
                        chunk_of(CANONICAL_NAN), (Chunk)values);
}

// Of a row and a number one is zero, so xor adds them and changes the sign at once.
INLINED void go_float_fma(Go go) {
    uint32_t factor = b_number(go) ^ (flip_of(go, FLIPS_B) & SIGN_BIT);
    uint32_t addend = c_number(go) ^ (flip_of(go, FLIPS_C) & SIGN_BIT);
    COMPUTE(go, with_canonical_nans(
                    chunk_fma((FloatChunk)a, (FloatChunk)(b ^ factor), (FloatChunk)(c ^ addend))));
}

INLINED void go_uniform_sum(Go go) {
    uint32_t *uniforms = go.warp->uniforms;
    uniforms[go.shortcut->result] =
        (uniforms[go.shortcut->a] << go.shortcut->shift) * widened(go.shortcut->c_factor) +
        b_number(go);
}

INLINED void go_constant(Go go, Addresses *report) {
    put_common(go, 0, go.shortcut->b_number);
    if (go.shortcut->variant == 2)
        put_common(go, 1, go.shortcut->c_number);
    if (!report)
        return;
    report->lanes = go.lanes;
    report->space = SPACE_CONSTANT;
    report->strided = true;
    report->base = go.shortcut->constant_address;
    report->stride = 0;
}

INLINED void go_thread_index(Go go) {
    const uint32_t *indices = go.warp->thread_indices[go.shortcut->shift];
    COMPUTE(go, chunk_at(indices, at));
}
