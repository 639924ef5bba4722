// F2FP: conversions between FP32 and the narrower formats, most of them two numbers at a time.
#include "isa/sass/semantics/formats.h"

// The opcode names the result's format and then the source's, and leaves out F16 and F32.
static Element format_of(const Step *step, unsigned position) {
    const Operation *operation = step->operation;
    return position < operation->format_count ? operation->formats[position]
           : position                         ? ELEMENT_F32
                                              : ELEMENT_F16;
}

// Six bits take a byte of a register.
static unsigned stored_bits(Element element) {
    return (unsigned)round_up(element_bits(element), element == ELEMENT_E2M1 ? 4 : 8);
}

static uint32_t narrow(const Step *step, Element to, float value) {
    Rounding rounding = step->operation->rounding;
    if (to == ELEMENT_E8M0)
        return narrow_to_scale(value, rounding == ROUND_UP, has(step, MOD_SATFINITE));
    if (has(step, MOD_RELU) && value <= 0)
        value = 0;
    if (has(step, MOD_SATFINITE) && fabsf(value) > element_largest(to))
        value = copysignf(element_largest(to), value);
    if (to == ELEMENT_TF32)
        return round_to_tf32(bits_of_float(rounding == ROUND_TO_ZERO && !isnan(value)
                                               ? element_value(to, bits_of_float(value))
                                               : value));
    return element_bits(to) == 16 ? narrow_to_half(value, to == ELEMENT_BF16, rounding)
                                  : narrow_to_small(to, value);
}

// The fraction of the last place that .RS adds before it truncates. Two numbers of 16 bits have
// half of the source each. Smaller ones share 16 bits, and the manual does not say how: here the
// second takes them with their bytes exchanged.
static double random_fraction(Element to, uint32_t random, unsigned position) {
    if (element_bits(to) == 16) {
        unsigned bits = to == ELEMENT_BF16 ? 16 : 13;
        return ldexp((double)(random >> (position ? 0 : 16) & low_bits(bits)), -(int)bits);
    }
    uint32_t first = random >> 24;
    uint32_t second = random >> (to == ELEMENT_E2M1 ? 8 : 16) & 0xff;
    return ldexp(position ? second << 8 | first : first << 8 | second, -16);
}

static float round_stochastically(Element to, float value, double fraction) {
    if (!isfinite(value))
        return value;
    double unit = element_unit(to, value);
    return (float)copysign(floor(fabsf(value) / unit + fraction) * unit, value);
}

// The first number goes above the second. A packed source has it in its upper half.
static void read_number_at(const Step *step, unsigned position, float *values) {
    Element from = format_of(step, 1);
    if (from == ELEMENT_F32) {
        read_floats(step, position, values);
        return;
    }
    Row bits;
    read_bits(step, 0, bits);
    unsigned shift = part_shift(source(step, 0)) + (position ? 0 : stored_bits(from));
    EACH_LANE values[lane] = element_value(from, bits[lane] >> shift);
}

VECTORISED static void append_nearest_halves(uint32_t *result, const float *values, bool brain) {
    EACH_LANE result[lane] = result[lane] << 16 | nearest_half(values[lane], brain);
}

// Nearly all conversions are to 16 bits with no modifier, and those run as vectors.
static void append_narrowed(const Step *step, Element to, uint32_t *result, const float *values) {
    if (element_bits(to) == 16 && step->operation->rounding == ROUND_NEAREST &&
        !has(step, MOD_RELU) && !has(step, MOD_SATFINITE))
        append_nearest_halves(result, values, to == ELEMENT_BF16);
    else
        EACH_LANE result[lane] =
            (uint32_t)((uint64_t)result[lane] << stored_bits(to)) | narrow(step, to, values[lane]);
}

// With MERGE_C, the new numbers are shifted into the last source from below. That source also has
// the random bits, so that a second instruction finds its own where the first one's were.
void run_pack_floats(Step *step) {
    Element to = format_of(step, 0);
    bool merges =
        has(step, MOD_MERGE_C) || has(step, MOD_PACK_AB_MERGE_C) || has(step, MOD_UNPACK_B_MERGE_C);
    unsigned count = has(step, MOD_MERGE_C) || to == ELEMENT_TF32 ? 1 : 2;
    Row last;
    Row result;
    read_bits(step, step->operation->source_count - 1U, last);
    unsigned shift = part_shift(source(step, step->operation->source_count - 1U));
    EACH_LANE result[lane] = merges ? last[lane] >> shift : 0;
    for (unsigned position = 0; position < count; position++) {
        FloatRow values;
        read_number_at(step, position, values);
        if (has(step, MOD_RS))
            EACH_LANE values[lane] =
                round_stochastically(to, values[lane], random_fraction(to, last[lane], position));
        append_narrowed(step, to, result, values);
    }
    write_result(step, result);
}
