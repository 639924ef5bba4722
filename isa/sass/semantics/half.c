// Arithmetic on pairs of FP16 or BF16 numbers, done in double precision and rounded once.
#include "isa/sass/semantics/formats.h"

typedef struct {
    DoubleRow halves[2];
} Pairs;

static bool is_brain(const Step *step) {
    return has(step, MOD_BF16_V2);
}

static uint32_t flushed(const Step *step, uint32_t bits) {
    return has(step, MOD_FTZ) && !(bits & (is_brain(step) ? 0x7f80 : 0x7c00)) ? bits & 0x8000
                                                                              : bits;
}

static void read_pairs(const Step *step, unsigned index, Pairs *pairs) {
    const Term *term = source(step, index);
    Row bits;
    read_bits(step, index, bits);
    for (unsigned half = 0; half < 2; half++) {
        unsigned shift = term->part == PART_H0_H0 ? 0 : term->part == PART_H1_H1 ? 16 : 16 * half;
        bool negated = term->negated != (term->part == PART_H0_NH1 && half);
        EACH_LANE {
            // A float source is truncated first: __float2half_rz compiles to an addition of -0.
            uint32_t narrow = term->part == PART_F32 ? narrow_to_half(float_of_bits(bits[lane]),
                                                                      is_brain(step), ROUND_TO_ZERO)
                                                     : bits[lane] >> shift & 0xffff;
            double value = widen_half(flushed(step, narrow), is_brain(step));
            value = term->absolute ? fabs(value) : value;
            pairs->halves[half][lane] = negated ? -value : value;
        }
    }
}

static double clamped(const Step *step, double value) {
    if (has(step, MOD_SAT))
        return value > 0 ? fmin(value, 1) : 0;
    return has(step, MOD_RELU) && value <= 0 ? 0 : value;
}

static void write_pairs(const Step *step, const Pairs *pairs) {
    Row result;
    read_word(step, &step->operation->result, 0, result);
    for (unsigned half = has(step, MOD_MRG_H1); half <= !has(step, MOD_MRG_H0); half++) {
        EACH_LANE {
            uint32_t bits = flushed(step, narrow_to_half(clamped(step, pairs->halves[half][lane]),
                                                         is_brain(step), ROUND_NEAREST));
            result[lane] = (result[lane] & ~(0xffffU << (16 * half))) | bits << (16 * half);
        }
    }
    if (has(step, MOD_F32)) // the low half alone, widened
        EACH_LANE result[lane] =
            (result[lane] & 0x7fff) == 0x7fff
                ? CANONICAL_NAN
                : bits_of_float((float)widen_half(result[lane] & 0xffff, is_brain(step)));
    write_result(step, result);
}

#define EACH_HALF                                                                                  \
    for (unsigned half = 0; half < 2; half++)                                                      \
    EACH_LANE

void run_half_add(Step *step) {
    Pairs a;
    Pairs b;
    read_pairs(step, 0, &a);
    read_pairs(step, 1, &b);
    EACH_HALF a.halves[half][lane] += b.halves[half][lane];
    write_pairs(step, &a);
}

void run_half_multiply(Step *step) {
    Pairs a;
    Pairs b;
    read_pairs(step, 0, &a);
    read_pairs(step, 1, &b);
    EACH_HALF a.halves[half][lane] *= b.halves[half][lane];
    write_pairs(step, &a);
}

// The sum, with its last bit set if it is inexact, so that rounding it again rounds only once.
static double sum_rounded_to_odd(double a, double b) {
    double sum = a + b;
    double from_b = sum - a;
    double lost = (a - (sum - from_b)) + (b - from_b);
    if (!isfinite(sum) || lost == 0 || (bits_of_double(sum) & 1))
        return sum;
    return nextafter(sum, lost > 0 ? INFINITY : -INFINITY);
}

void run_half_fma(Step *step) {
    Pairs a;
    Pairs b;
    Pairs c;
    read_pairs(step, 0, &a);
    read_pairs(step, 1, &b);
    read_pairs(step, 2, &c);
    EACH_HALF a.halves[half][lane] =
        sum_rounded_to_odd(a.halves[half][lane] * b.halves[half][lane], c.halves[half][lane]);
    write_pairs(step, &a);
}

void run_half_min_max(Step *step) {
    uint32_t minimum = read_condition(step, 0, UINT32_MAX);
    Pairs best;
    Pairs other;
    read_pairs(step, 0, &best);
    for (unsigned i = 1; i < step->operation->source_count; i++) {
        read_pairs(step, i, &other);
        EACH_HALF best.halves[half][lane] =
            min_or_max(best.halves[half][lane], other.halves[half][lane], in_mask(minimum, lane),
                       has(step, MOD_NAN));
    }
    write_pairs(step, &best);
}

static void test_halves(const Step *step, uint32_t holds[2]) {
    Pairs a;
    Pairs b;
    read_pairs(step, 0, &a);
    read_pairs(step, 1, &b);
    for (unsigned half = 0; half < 2; half++)
        COMPARE_LANES(holds[half], step, a.halves[half], b.halves[half]);
}

void run_compare_halves(Step *step) {
    uint32_t holds[2];
    test_halves(step, holds);
    write_comparison(step, holds[0], holds[1]);
}

void run_half_set(Step *step) {
    uint32_t holds[2];
    test_halves(step, holds);
    uint32_t truth = has(step, MOD_BF) ? narrow_to_half(1, is_brain(step), ROUND_NEAREST) : 0xffff;
    Row result = {0};
    EACH_HALF result[lane] |= in_mask(combine(step, holds[half]), lane) ? truth << (16 * half) : 0;
    write_result(step, result);
}
