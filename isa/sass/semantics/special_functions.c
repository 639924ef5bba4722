// The C library defines each function, but takes a call for each lane. So a series, which runs as
// vectors, comes first. It is used wherever its error is too small to change the rounding to FP32.
#include "isa/sass/semantics/special_functions.h"

// Bounds on the series' errors, with a wide margin. The second holds near a zero of the function.
#define RELATIVE_ERROR 0x1p-40
#define ABSOLUTE_ERROR 0x1p-46

// Adding this rounds a double to a whole number, which is then in the sum's low bits.
#define ROUNDER 0x1.8p52

double special_function(const Step *step, double x) {
    if (has(step, MOD_RCP) || has(step, MOD_RCP64H))
        return 1 / x;
    if (has(step, MOD_RSQ) || has(step, MOD_RSQ64H))
        return 1 / sqrt(x);
    if (has(step, MOD_SQRT))
        return sqrt(x);
    if (has(step, MOD_EX2))
        return exp2(x);
    if (has(step, MOD_LG2))
        return log2(x);
    if (has(step, MOD_TANH))
        return tanh(x);
    return (has(step, MOD_SIN) ? sin : cos)(2 * M_PI * copysign(x - trunc(x), x));
}

float special_of_float(const Step *step, uint32_t bits) {
    if (has(step, MOD_TANH))
        return (float)special_function(step, float_of_bits(bits));
    float result = (float)special_function(step, float_of_bits(flush_denormal(bits)));
    return float_of_bits(flush_denormal(bits_of_float(result)));
}

// Beyond 2^±256 a float is infinite or zero anyway.
INLINED double power_of_two(double x) {
    double bounded = x > 256 ? 256 : x < -256 ? -256 : x;
    double raised = bounded + ROUNDER;
    double exponent = (bounded - (raised - ROUNDER)) * M_LN2;
    double sum = 1;
#pragma GCC unroll 16
    for (int term = 12; term; term--)
        sum = 1 + sum * (exponent * (1.0 / term));
    return sum * double_of_bits((bits_of_double(raised) + 1023) << 52);
}

// `x` is taken apart into a power of two and a factor near 1. Unless it is positive and finite, the
// result is NaN.
INLINED double logarithm(double x) {
    uint64_t field = (bits_of_double(x) + bits_of_double(1) - bits_of_double(M_SQRT1_2)) >> 52;
    double factor = double_of_bits(bits_of_double(x) - ((field - 1023) << 52));
    double ratio = (factor - 1) / (factor + 1);
    double sum = 0;
#pragma GCC unroll 16
    for (int term = 19; term > 0; term -= 2)
        sum = 1.0 / term + sum * (ratio * ratio);
    double power = double_of_bits(bits_of_double(ROUNDER) + field) - (ROUNDER + 1023);
    return x > 0 && x < INFINITY ? power + sum * ratio * (2 * M_LOG2E) : NAN;
}

// Gives NaN where a double has too few bits to add the phase.
INLINED double sine(double turns, double phase) {
    double part = turns + phase - (turns + phase + ROUNDER - ROUNDER);
    double folded = part > 0.25 ? 0.5 - part : part < -0.25 ? -0.5 - part : part;
    double angle = 2 * M_PI * folded;
    double sum = 1;
#pragma GCC unroll 16
    for (int term = 21; term > 1; term -= 2)
        sum = 1 - sum * (angle * angle * (1.0 / (term * (term - 1))));
    return fabs(turns) < 0x1p40 ? sum * angle : NAN;
}

// Returns the absolute part of their error.
INLINED double approximate(const Step *step, double *values) {
    double phase = has(step, MOD_COS) ? 0.25 : 0;
    if (has(step, MOD_SIN) || has(step, MOD_COS)) {
        EACH_LANE values[lane] = sine(values[lane], phase);
        return ABSOLUTE_ERROR;
    }
    if (has(step, MOD_TANH)) {
        EACH_LANE values[lane] = 1 - 2 / (power_of_two(values[lane] * (2 * M_LOG2E)) + 1);
        return ABSOLUTE_ERROR;
    }
    if (has(step, MOD_EX2))
        EACH_LANE values[lane] = power_of_two(values[lane]);
    else if (has(step, MOD_LG2))
        EACH_LANE values[lane] = logarithm(values[lane]);
    else if (has(step, MOD_RCP))
        EACH_LANE values[lane] = 1 / values[lane];
    else if (has(step, MOD_RSQ))
        EACH_LANE values[lane] = 1 / sqrt(values[lane]);
    else
        EACH_LANE values[lane] = sqrt(values[lane]);
    return 0;
}

VECTORISED void special_of_row(const Step *step, uint32_t *row) {
    DoubleRow values;
    Row results;
    EACH_LANE values[lane] = float_of_bits(flush_denormal(row[lane]));
    double absolute = approximate(step, values);
    uint32_t unsure = 0;
    EACH_LANE {
        // Scaling keeps the sign of a zero, and an infinity.
        float nearer =
            (float)(values[lane] * (1 - RELATIVE_ERROR) - copysign(absolute, values[lane]));
        float further =
            (float)(values[lane] * (1 + RELATIVE_ERROR) + copysign(absolute, values[lane]));
        unsure |= bit_if(nearer != further, lane);
        results[lane] = flush_denormal(bits_of_float(further));
    }
    FOR_EACH_BIT(lane, unsure & step->lanes) {
        float result = special_of_float(step, row[lane]);
        results[lane] = isnan(result) ? CANONICAL_NAN : bits_of_float(result);
    }
    copy_lanes(row, results, sizeof results);
}
