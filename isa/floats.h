// Floating-point formats and their bits.
#pragma once

#include "sim/base/vectors.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SIGN_BIT UINT32_C(0x80000000)
#define EXPONENT_BITS UINT32_C(0x7f800000)

typedef enum { ROUND_NEAREST, ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO } Rounding;

// A 16-bit format: IEEE half, or with `brain` bfloat16.
double widen_half(uint32_t bits, bool brain);
uint32_t narrow_to_half(double value, bool brain, Rounding rounding);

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

// Of two numbers the smaller or the larger, with -0 below +0. A NaN loses unless `nan_wins`.
static inline double min_or_max(double a, double b, bool minimum, bool nan_wins) {
    if (isnan(a) || isnan(b))
        return nan_wins ? NAN : isnan(a) ? b : a;
    bool a_is_less = a < b || (a == b && signbit(a));
    return a_is_less == minimum ? a : b;
}
