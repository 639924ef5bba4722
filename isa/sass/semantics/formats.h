// Floating-point formats, and operands in them.
#pragma once

#include "isa/floats.h"
#include "isa/sass/semantics/operands.h"

#include <math.h>

#define CANONICAL_NAN UINT32_C(0x7fffffff)

typedef float FloatRow[SASS_LANES];
typedef double DoubleRow[SASS_LANES];

static inline bool is_float(NumberType type) {
    return type.kind == 'F' || type.kind == 'B';
}

// Of a conversion. A type that the opcode does not name is F32 or S32.
static inline NumberType named_type(const Operation *operation, bool floating) {
    for (unsigned i = 0; i < 2; i++) {
        NumberType type = operation->types[i];
        if (type.kind && is_float(type) == floating)
            return type;
    }
    return (NumberType){floating ? 'F' : 'S', 32};
}

// With its "|x|" and "-", and .FTZ.
INLINED void read_float_bits(const Step *step, unsigned index, uint32_t *restrict out) {
    const Term *term = source(step, index);
    read_bits(step, index, out);
    uint32_t kept = term->absolute ? ~SIGN_BIT : UINT32_MAX;
    uint32_t flipped = term->negated ? SIGN_BIT : 0;
    if (term->absolute || term->negated)
        EACH_LANE out[lane] = (out[lane] & kept) ^ flipped;
    if (has(step, MOD_FTZ))
        EACH_LANE out[lane] = flush_denormal(out[lane]);
}

INLINED void read_floats(const Step *step, unsigned index, float *restrict out) {
    Row bits;
    read_float_bits(step, index, bits);
    copy_lanes(out, bits, sizeof bits);
}

// The half of a register that a source names, with its "|x|" and "-".
static inline void read_halves(const Step *step, unsigned index, uint32_t *restrict out) {
    const Term *term = source(step, index);
    uint32_t kept = term->absolute ? 0x7fff : 0xffff;
    read_bits(step, index, out);
    EACH_LANE out[lane] = (out[lane] >> part_shift(term) & kept) ^ (term->negated ? 0x8000 : 0);
}

// For .XORSIGN, which takes the first two sources' signs from before their "|x|".
static inline void read_differing_signs(const Step *step, uint32_t sign_bits,
                                        uint32_t *restrict out) {
    memset(out, 0, sizeof(Row));
    for (unsigned index = 0; index < 2; index++) {
        const Term *term = source(step, index);
        Row bits;
        read_bits(step, index, bits);
        EACH_LANE {
            uint32_t pair = term->part == PART_H0_H0   ? (bits[lane] & 0xffff) * 0x10001
                            : term->part == PART_H1_H1 ? (bits[lane] >> 16) * 0x10001
                                                       : bits[lane];
            out[lane] ^= (pair ^ all_if(term->negated)) & sign_bits;
        }
    }
}

// With .SAT and .FTZ. Every NaN that the hardware makes is the same one.
INLINED void write_floats(const Step *step, float *restrict values) {
    if (has(step, MOD_SAT))
        EACH_LANE values[lane] = values[lane] > 0 ? (values[lane] < 1 ? values[lane] : 1) : 0;
    Row bits;
    copy_lanes(bits, values, sizeof bits);
    EACH_LANE bits[lane] =
        (int32_t)(bits[lane] & ~SIGN_BIT) > (int32_t)EXPONENT_BITS ? CANONICAL_NAN : bits[lane];
    if (has(step, MOD_FTZ))
        EACH_LANE bits[lane] = flush_denormal(bits[lane]);
    write_result(step, bits);
}

// True is all ones, or with .BF the float 1.
INLINED void write_as_number(const Step *step, uint32_t holds) {
    uint32_t truth = has(step, MOD_BF) ? bits_of_float(1) : UINT32_MAX;
    Row result;
    EACH_LANE result[lane] = in_mask(holds, lane) ? truth : 0;
    write_result(step, result);
}

// Most immediates are a high word alone; the text is exact for those that are not.
static inline uint64_t double_immediate(const Term *term) {
    return isnormal(term->real) ? bits_of_double(term->real) : term->value << 32;
}

INLINED void read_doubles(const Step *step, unsigned index, double *restrict out) {
    const Term *term = source(step, index);
    WideRow bits;
    if (term->is_real) {
        uint64_t value = double_immediate(term);
        EACH_LANE bits[lane] = value;
    } else {
        uint64_t kept = term->absolute ? ~bit(63) : UINT64_MAX;
        uint64_t flipped = term->negated ? bit(63) : 0;
        read_pair(step, term, bits);
        EACH_LANE bits[lane] = (bits[lane] & kept) ^ flipped;
    }
    copy_lanes(out, bits, sizeof bits);
}

INLINED void write_doubles(const Step *step, const double *restrict values) {
    WideRow bits;
    copy_lanes(bits, values, sizeof bits);
    write_pair(step, bits);
}
