// Floating-point formats and their bits.
#pragma once

#include "sim/base/bits.h"
#include "sim/base/vectors.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SIGN_BIT UINT32_C(0x80000000)
#define EXPONENT_BITS UINT32_C(0x7f800000)
#define QUIET_BIT UINT32_C(0x00400000)

typedef enum { ROUND_NEAREST, ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO } Rounding;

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

// A 16-bit format: IEEE half, or with `brain` bfloat16.
uint32_t narrow_to_half(double value, bool brain, Rounding rounding);

// narrow_to_half for ROUND_NEAREST. Adding a power of two leaves the bits that are kept, rounded,
// at the low end of the sum.
INLINED uint32_t nearest_half(double value, bool brain) {
    uint64_t fraction_bits = brain ? 7 : 10;
    uint64_t least_exponent = brain ? 1023 - 126 : 1023 - 14;
    uint64_t infinity = brain ? 0x7f80 : 0x7c00;
    double size = fabs(value) < 0x1p128 ? fabs(value) : 0x1p128;
    uint64_t exponent = max_u64(bits_of_double(size) >> 52, least_exponent);
    uint64_t power = (exponent + 52 - fraction_bits) << 52;
    uint64_t whole = bits_of_double(size + double_of_bits(power)) - power;
    uint64_t magnitude = min_u64(((exponent - least_exponent) << fraction_bits) + whole, infinity);
    return isnan(value) ? 0x7fff : (uint32_t)(bits_of_double(value) >> 63 << 15 | magnitude);
}

// Moved into a float's fields, a half is too small by the difference of the exponent biases.
INLINED double widen_half(uint32_t bits, bool brain) {
    if (brain)
        return float_of_bits(bits << 16);
    uint32_t special = (0 - (uint32_t)((bits & 0x7c00) == 0x7c00)) & EXPONENT_BITS;
    return float_of_bits((bits & 0x8000) << 16 | special | (bits & 0x7fff) << 13) * 0x1p112;
}

INLINED uint32_t flush_denormal(uint32_t bits) {
    return bits & EXPONENT_BITS ? bits : bits & SIGN_BIT;
}

// Where several operands are NaNs, the result is the first. A compiler may exchange operands, so
// these give a later operand the earlier one's NaN.
INLINED float float_after(float earlier, float later) {
    uint32_t is_nan = 0 - (uint32_t)((bits_of_float(earlier) & ~SIGN_BIT) > EXPONENT_BITS);
    return float_of_bits((bits_of_float(earlier) & is_nan) | (bits_of_float(later) & ~is_nan));
}

INLINED double double_after(double earlier, double later) {
    uint64_t is_nan = 0 - (uint64_t)(bits_of_double(earlier) << 1 > bits_of_double(INFINITY) << 1);
    return double_of_bits((bits_of_double(earlier) & is_nan) | (bits_of_double(later) & ~is_nan));
}

// Of two numbers the smaller or the larger, with -0 below +0. A NaN loses unless `nan_wins`.
static inline double min_or_max(double a, double b, bool minimum, bool nan_wins) {
    if (isnan(a) || isnan(b))
        return nan_wins ? NAN : !isnan(a) ? a : isnan(b) ? b + b : b;
    bool a_is_less = a < b || (a == b && signbit(a));
    return a_is_less == minimum ? a : b;
}
