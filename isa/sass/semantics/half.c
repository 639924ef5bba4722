// Arithmetic on pairs of FP16 or BF16 numbers, done in double precision and rounded once.
#include "isa/sass/semantics/formats.h"
#include "isa/tensor_map.h"

typedef struct {
    DoubleRow halves[2];
} Pairs;

static bool is_brain(const Step *step) {
    return has(step, MOD_BF16_V2);
}

static void flush_halves(const Step *step, Row halves) {
    uint32_t exponent = is_brain(step) ? 0x7f80 : 0x7c00;
    if (has(step, MOD_FTZ))
        EACH_LANE halves[lane] &= halves[lane] & exponent ? 0xffff : 0x8000;
}

static unsigned shift_of_half(const Term *term, unsigned half) {
    if (term->part == PART_H0_NH1)
        return 16 * !half;
    return term->part == PART_H0_H0 ? 0 : term->part == PART_H1_H1 ? 16 : 16 * half;
}

VECTORISED static void read_pairs(const Step *step, unsigned index, Pairs *pairs) {
    const Term *term = source(step, index);
    bool brain = is_brain(step);
    Row bits;
    read_bits(step, index, bits);
    // A float source is truncated first: __float2half_rz compiles to an addition of -0.
    if (term->part == PART_F32)
        EACH_LANE bits[lane] =
            narrow_to_half(float_of_bits(bits[lane]), brain, ROUND_TO_ZERO) * 0x10001;
    uint32_t kept = term->absolute ? 0x7fff : 0xffff;
    for (unsigned half = 0; half < 2; half++) {
        unsigned shift = shift_of_half(term, half);
        uint32_t flipped = term->negated != (term->part == PART_H0_NH1 && !half) ? 0x8000 : 0;
        Row halves;
        EACH_LANE halves[lane] = (bits[lane] >> shift & kept) ^ flipped;
        flush_halves(step, halves);
        if (brain)
            EACH_LANE pairs->halves[half][lane] = float_of_bits(halves[lane] << 16);
        else
            EACH_LANE pairs->halves[half][lane] = widen_half(halves[lane], false);
    }
}

VECTORISED static void write_pairs(const Step *step, Pairs *pairs) {
    bool brain = is_brain(step);
    Row result;
    read_word(step, &step->operation->result, 0, result);
    for (unsigned half = has(step, MOD_MRG_H1); half <= !has(step, MOD_MRG_H0); half++) {
        double *values = pairs->halves[half];
        if (has(step, MOD_SAT))
            EACH_LANE values[lane] = values[lane] > 0 ? fmin(values[lane], 1) : 0;
        else if (has(step, MOD_RELU))
            EACH_LANE values[lane] = values[lane] <= 0 ? 0 : values[lane];
        Row halves;
        EACH_LANE halves[lane] = nearest_half(values[lane], brain);
        flush_halves(step, halves);
        EACH_LANE result[lane] = (result[lane] & ~(0xffffU << (16 * half))) | halves[lane]
                                                                                  << (16 * half);
    }
    if (has(step, MOD_F32)) // the low half alone, widened
        EACH_LANE result[lane] =
            (result[lane] & 0x7fff) == 0x7fff
                ? CANONICAL_NAN
                : bits_of_float((float)widen_half(result[lane] & 0xffff, brain));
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

// With .OOB, a factor that a tensor copy filled in as out of bounds makes the result 0.
static void clear_out_of_bounds(const Step *step, Pairs *results) {
    for (unsigned index = 0; index < 2; index++) {
        Row bits;
        read_bits(step, index, bits);
        EACH_HALF {
            if ((bits[lane] >> shift_of_half(source(step, index), half) & 0x7fff) ==
                OUT_OF_BOUNDS_NAN)
                results->halves[half][lane] = 0;
        }
    }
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
    if (has(step, MOD_OOB))
        clear_out_of_bounds(step, &a);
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
    if (has(step, MOD_XORSIGN)) {
        Row signs;
        read_differing_signs(step, 0x80008000, signs);
        EACH_HALF best.halves[half][lane] =
            copysign(best.halves[half][lane], signs[lane] >> (16 * half) & 0x8000 ? -1 : 1);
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
