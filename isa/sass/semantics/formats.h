// Floating-point formats, and operands in them.
#pragma once

#include "isa/sass/semantics/operands.h"

#include <math.h>

#define CANONICAL_NAN UINT32_C(0x7fffffff)
#define EXPONENT_BITS UINT32_C(0x7f800000)

// A 16-bit format: IEEE half, or with `brain` bfloat16.
double widen_half(uint32_t bits, bool brain);
uint32_t narrow_to_half(double value, bool brain, Rounding rounding);

typedef float FloatRow[SASS_LANES];
typedef double DoubleRow[SASS_LANES];

INLINED float float_of_bits(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

INLINED uint32_t bits_of_float(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINED double double_of_bits(uint64_t bits) {
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

INLINED uint64_t bits_of_double(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINED uint32_t flush_denormal(uint32_t bits) {
    return bits & EXPONENT_BITS ? bits : bits & SIGN_BIT;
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

INLINED void read_doubles(const Step *step, unsigned index, double *restrict out) {
    const Term *term = source(step, index);
    WideRow bits;
    if (term->is_real) {
        // Most immediates are a high word alone; the text is exact for those that are not.
        uint64_t value = isnormal(term->real) ? bits_of_double(term->real) : term->value << 32;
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

// Of two numbers the smaller or the larger, with -0 below +0. A NaN loses unless `nan_wins`.
static inline double min_or_max(double a, double b, bool minimum, bool nan_wins) {
    if (isnan(a) || isnan(b))
        return nan_wins ? NAN : isnan(a) ? b : a;
    bool a_is_less = a < b || (a == b && signbit(a));
    return a_is_less == minimum ? a : b;
}
