// FP32 and FP64 arithmetic. The host rounds in the instruction's mode; see operation_run.
#include "isa/sass/semantics/special_functions.h"

VECTORISED void run_float_add(Step *step) {
    FloatRow a;
    FloatRow b;
    read_floats(step, 0, a);
    read_floats(step, 1, b);
    EACH_LANE a[lane] += b[lane];
    write_floats(step, a);
}

VECTORISED void run_float_multiply(Step *step) {
    FloatRow a;
    FloatRow b;
    read_floats(step, 0, a);
    read_floats(step, 1, b);
    double scale = has(step, MOD_D2)   ? 0.5
                   : has(step, MOD_D4) ? 0.25
                   : has(step, MOD_D8) ? 0.125
                   : has(step, MOD_M2) ? 2
                   : has(step, MOD_M4) ? 4
                   : has(step, MOD_M8) ? 8
                                       : 1;
    if (scale == 1)
        EACH_LANE a[lane] *= b[lane];
    else
        EACH_LANE a[lane] = (float)(scale * a[lane] * b[lane]);
    write_floats(step, a);
}

VECTORISED void run_float_fma(Step *step) {
    FloatRow a;
    FloatRow b;
    FloatRow c;
    read_floats(step, 0, a);
    read_floats(step, 1, b);
    read_floats(step, 2, c);
    EACH_LANE a[lane] = fmaf(a[lane], b[lane], c[lane]);
    write_floats(step, a);
}

// A source that is one half of a register, in FP16 or BF16.
static void read_half_floats(const Step *step, unsigned index, float *values) {
    Row halves;
    read_halves(step, index, halves);
    EACH_LANE values[lane] = (float)widen_half(halves[lane], step->operation->types[0].kind == 'B');
}

void run_mixed_add(Step *step) {
    FloatRow a;
    FloatRow c;
    read_half_floats(step, 0, a);
    read_floats(step, 1, c);
    EACH_LANE a[lane] += c[lane];
    write_floats(step, a);
}

VECTORISED void run_mixed_fma(Step *step) {
    FloatRow a;
    FloatRow b;
    FloatRow c;
    read_half_floats(step, 0, a);
    read_half_floats(step, 1, b);
    read_floats(step, 2, c);
    EACH_LANE a[lane] = fmaf(a[lane], b[lane], c[lane]);
    write_floats(step, a);
}

void run_float_min_max(Step *step) {
    uint32_t minimum = read_condition(step, 0, UINT32_MAX);
    FloatRow best;
    FloatRow other;
    read_floats(step, 0, best);
    for (unsigned i = 1; i < step->operation->source_count; i++) {
        read_floats(step, i, other);
        EACH_LANE best[lane] =
            (float)min_or_max(best[lane], other[lane], in_mask(minimum, lane), has(step, MOD_NAN));
    }
    if (has(step, MOD_XORSIGN)) {
        Row signs;
        read_differing_signs(step, SIGN_BIT, signs);
        EACH_LANE best[lane] = copysignf(best[lane], signs[lane] & SIGN_BIT ? -1 : 1);
    }
    write_floats(step, best);
}

// It also selects the halves of doubles, so it leaves NaNs as they are.
VECTORISED void run_float_select(Step *step) {
    Row a;
    Row b;
    read_float_bits(step, 0, a);
    read_float_bits(step, 1, b);
    uint32_t first = read_condition(step, 0, UINT32_MAX);
    EACH_LANE a[lane] = in_mask(first, lane) ? a[lane] : b[lane];
    write_result(step, a);
}

INLINED uint32_t test_floats(const Step *step) {
    FloatRow a;
    FloatRow b;
    read_floats(step, 0, a);
    read_floats(step, 1, b);
    uint32_t holds = 0;
    COMPARE_LANES(holds, step, a, b);
    return holds;
}

VECTORISED void run_compare_floats(Step *step) {
    uint32_t holds = test_floats(step);
    write_comparison(step, holds, ~holds);
}

void run_float_set(Step *step) {
    write_as_number(step, combine(step, test_floats(step)));
}

// True sends a / b down the slow path. The hardware's rule is not documented; this one takes every
// case in which the fast sequence could overflow, underflow or lose its remainder.
void run_check_division(Step *step) {
    Row a;
    Row b;
    read_bits(step, 0, a);
    read_bits(step, 1, b);
    uint32_t slow = 0;
    EACH_LANE {
        int top = (int)(a[lane] >> 23 & 0xff) - 127;
        int bottom = (int)(b[lane] >> 23 & 0xff) - 127;
        slow |= bit_if(top <= -103 || top >= 128 || bottom <= -126 || bottom >= 125 ||
                           top - bottom >= 127 || top - bottom <= -125,
                       lane);
    }
    write_predicate(step, 0, slow);
}

static uint32_t special_of_half(const Step *step, uint32_t bits, bool brain) {
    return narrow_to_half(brain ? special_of_float(step, bits << 16)
                                : special_function(step, widen_half(bits, false)),
                          brain, ROUND_NEAREST);
}

static void special_of_pairs(const Step *step) {
    const Term *term = source(step, 0);
    bool brain = has(step, MOD_BF16x2);
    Row a;
    read_bits(step, 0, a);
    FOR_EACH_BIT(lane, step->lanes) {
        uint32_t pair = (a[lane] & ~(0x80008000 & all_if(term->absolute))) ^
                        (0x80008000 & all_if(term->negated));
        uint32_t low = term->part == PART_H1_H1 ? pair >> 16 : pair & 0xffff;
        uint32_t high = term->part == PART_H0_H0 ? pair & 0xffff : pair >> 16;
        a[lane] = special_of_half(step, low, brain) | special_of_half(step, high, brain) << 16;
    }
    write_result(step, a);
}

static uint64_t flush_double(uint64_t bits) {
    return bits & (low_bits(11) << 52) ? bits : bits & bit(63);
}

// The hardware's approximations are not published. These are rounded from double precision, which
// is within their stated error and is what the division sequences need.
void run_special_function(Step *step) {
    if (has(step, MOD_F16x2) || has(step, MOD_BF16x2)) {
        special_of_pairs(step);
        return;
    }
    Row a;
    NumberType type = step->operation->types[0];
    if (type.bits == 16)
        read_halves(step, 0, a);
    else
        read_float_bits(step, 0, a);
    if (has(step, MOD_RCP64H) || has(step, MOD_RSQ64H)) {
        FOR_EACH_BIT(lane, step->lanes) {
            double result =
                special_function(step, double_of_bits(flush_double((uint64_t)a[lane] << 32)));
            a[lane] = isnan(result) ? CANONICAL_NAN
                                    : (uint32_t)(flush_double(bits_of_double(result)) >> 32);
        }
    } else if (is_float(type)) {
        FOR_EACH_BIT(lane, step->lanes)
            a[lane] = special_of_half(step, a[lane], type.kind == 'B');
    } else {
        special_of_row(step, a);
    }
    write_result(step, a);
}

VECTORISED void run_double_add(Step *step) {
    DoubleRow a;
    DoubleRow b;
    read_doubles(step, 0, a);
    read_doubles(step, 1, b);
    EACH_LANE a[lane] += double_after(a[lane], b[lane]);
    write_doubles(step, a);
}

VECTORISED void run_double_multiply(Step *step) {
    DoubleRow a;
    DoubleRow b;
    read_doubles(step, 0, a);
    read_doubles(step, 1, b);
    EACH_LANE a[lane] *= double_after(a[lane], b[lane]);
    write_doubles(step, a);
}

VECTORISED void run_double_fma(Step *step) {
    DoubleRow a;
    DoubleRow b;
    DoubleRow c;
    read_doubles(step, 0, a);
    read_doubles(step, 1, b);
    read_doubles(step, 2, c);
    EACH_LANE a[lane] = fma(a[lane], double_after(a[lane], b[lane]), c[lane]);
    write_doubles(step, a);
}

void run_compare_doubles(Step *step) {
    DoubleRow a;
    DoubleRow b;
    read_doubles(step, 0, a);
    read_doubles(step, 1, b);
    uint32_t holds = 0;
    if (!has(step, MOD_MIN) && !has(step, MOD_MAX)) {
        COMPARE_LANES(holds, step, a, b);
        write_comparison(step, holds, ~holds);
        return;
    }
    // For fmin and fmax: whether to take the first, and whether both are NaN.
    uint32_t both_nan = 0;
    EACH_LANE {
        double chosen = min_or_max(a[lane], b[lane], has(step, MOD_MIN), false);
        holds |= bit_if(!isnan(a[lane]) && bits_of_double(chosen) == bits_of_double(a[lane]), lane);
        both_nan |= bit_if(isnan(chosen), lane);
    }
    write_comparison(step, holds, both_nan);
}

// One float of a packed pair. An immediate, or an operand marked .F32, serves for both.
static void read_of_pair(const Step *step, unsigned index, unsigned word, float *values) {
    const Term *term = source(step, index);
    Row bits;
    read_word(step, term,
              term->is_real || term->part == PART_F32 ? 0 : word ^ (term->part == PART_SWAPPED),
              bits);
    EACH_LANE {
        uint32_t value = (bits[lane] & ~(SIGN_BIT & all_if(term->absolute))) ^
                         (SIGN_BIT & all_if(term->negated != (term->high_negated && word)));
        values[lane] = float_of_bits(has(step, MOD_FTZ) ? flush_denormal(value) : value);
    }
}

VECTORISED static void compute_pairs(const Step *step, bool multiplies, bool adds) {
    Row results[2];
    for (unsigned word = 0; word < 2; word++) {
        FloatRow a;
        FloatRow b;
        FloatRow c;
        read_of_pair(step, 0, word, a);
        read_of_pair(step, 1, word, b);
        read_of_pair(step, 2, word, c);
        EACH_LANE {
            float value = !adds        ? a[lane] * b[lane]
                          : multiplies ? fmaf(a[lane], b[lane], c[lane])
                                       : a[lane] + b[lane];
            uint32_t bits = isnan(value) ? CANONICAL_NAN : bits_of_float(value);
            results[word][lane] = has(step, MOD_FTZ) ? flush_denormal(bits) : bits;
        }
    }
    write_word(step, 0, results[0]);
    write_word(step, 1, results[1]);
}

void run_pair_add(Step *step) {
    compute_pairs(step, false, true);
}

void run_pair_multiply(Step *step) {
    compute_pairs(step, true, false);
}

void run_pair_fma(Step *step) {
    compute_pairs(step, true, true);
}
