// Conversions.
#include "isa/sass/semantics/formats.h"

// Every narrower format fits in a double exactly.
static void read_reals(const Step *step, NumberType type, double *values) {
    Row bits;
    if (type.bits == 64) {
        read_doubles(step, 0, values);
    } else if (type.bits == 32) {
        read_float_bits(step, 0, bits);
        EACH_LANE values[lane] = float_of_bits(bits[lane]);
    } else {
        read_halves(step, 0, bits);
        EACH_LANE values[lane] = widen_half(bits[lane], type.kind == 'B');
    }
}

static void write_reals(const Step *step, NumberType type, const double *values) {
    if (type.bits == 64) {
        write_doubles(step, values);
    } else if (type.bits == 32) {
        FloatRow floats;
        EACH_LANE floats[lane] = (float)values[lane];
        write_floats(step, floats);
    } else {
        Row bits;
        EACH_LANE bits[lane] =
            narrow_to_half(values[lane], type.kind == 'B', step->operation->rounding);
        write_result(step, bits);
    }
}

// Extended to 64 bits.
static void read_integers(const Step *step, NumberType type, uint64_t *values) {
    const Term *term = source(step, 0);
    if (type.bits == 64) {
        read_pair(step, term, values);
    } else {
        Row bits;
        read_bits(step, 0, bits);
        EACH_LANE values[lane] = bits[lane] >> part_shift(term);
    }
    uint64_t sign = type.kind == 'S' ? bit(type.bits - 1U) : 0;
    EACH_LANE values[lane] = ((values[lane] & low_bits(type.bits)) ^ sign) - sign;
    if (term->absolute && sign)
        EACH_LANE values[lane] = values[lane] >> 63 ? 0 - values[lane] : values[lane];
    if (term->negated)
        EACH_LANE values[lane] = (((0 - values[lane]) & low_bits(type.bits)) ^ sign) - sign;
}

static void write_integers(const Step *step, NumberType type, const uint64_t *values) {
    if (type.bits == 64) {
        write_pair(step, values);
        return;
    }
    Row bits;
    EACH_LANE bits[lane] = (uint32_t)values[lane];
    write_result(step, bits);
}

void run_float_to_float(Step *step) {
    const NumberType *types = step->operation->types;
    DoubleRow values;
    read_reals(step, types[1].kind ? types[1] : named_type(step->operation, true), values);
    write_reals(step, named_type(step->operation, true), values);
}

void run_round_to_whole(Step *step) {
    DoubleRow values;
    read_reals(step, named_type(step->operation, true), values);
    EACH_LANE values[lane] = nearbyint(values[lane]);
    write_reals(step, named_type(step->operation, true), values);
}

static uint64_t saturated(double whole, NumberType type) {
    unsigned value_bits = type.bits - (type.kind == 'S' ? 1U : 0U);
    double limit = 2 * (double)bit(value_bits - 1);
    if (whole >= limit)
        return low_bits(value_bits);
    if (type.kind == 'U')
        return whole > 0 ? (uint64_t)whole : 0;
    return whole < -limit ? ~low_bits(value_bits) : (uint64_t)(int64_t)whole;
}

void run_float_to_integer(Step *step) {
    NumberType from = named_type(step->operation, true);
    NumberType to = named_type(step->operation, false);
    DoubleRow values;
    WideRow results;
    read_reals(step, from, values);
    // As PTX defines it, a NaN becomes zero unless either type has 64 bits.
    uint64_t for_nan = from.bits == 64 || to.bits == 64 ? bit(to.bits - 1U) : 0;
    EACH_LANE results[lane] =
        isnan(values[lane]) ? for_nan : saturated(nearbyint(values[lane]), to);
    write_integers(step, to, results);
}

// A 64-bit integer with the bits that a double cannot hold folded into one that it can, so that
// rounding to a narrower format happens only once.
static double sticky_double(uint64_t value, bool is_signed) {
    bool negative = is_signed && (value >> 63);
    uint64_t magnitude = negative ? 0 - value : value;
    if (magnitude >> 53 && (magnitude & low_bits(11)))
        magnitude = (magnitude & ~low_bits(11)) | bit(11);
    // As two signed halves: the host's unsigned conversion gives -0 for 0 when rounding down.
    double result =
        (double)(int64_t)(magnitude >> 32) * 0x1p32 + (double)(int64_t)(magnitude & UINT32_MAX);
    return negative ? -result : result;
}

void run_integer_to_float(Step *step) {
    NumberType from = named_type(step->operation, false);
    NumberType to = named_type(step->operation, true);
    WideRow integers;
    DoubleRow values;
    read_integers(step, from, integers);
    // An immediate of 64 bits is given by its high word, as a double's is.
    unsigned shift = from.bits == 64 && source(step, 0)->kind == TERM_IMMEDIATE ? 32 : 0;
    EACH_LANE {
        uint64_t value = integers[lane] << shift;
        if (from.bits < 64 || (to.bits == 64 && from.kind == 'S'))
            values[lane] = (double)(int64_t)value;
        else if (to.bits == 64)
            values[lane] =
                (double)(int64_t)(value >> 32) * 0x1p32 + (double)(int64_t)(value & UINT32_MAX);
        else
            values[lane] = sticky_double(value, from.kind == 'S');
    }
    write_reals(step, to, values);
}

void run_saturate_integer(Step *step) {
    const NumberType *types = step->operation->types;
    WideRow values;
    read_integers(step, types[1].kind ? types[1] : (NumberType){'S', 32}, values);
    EACH_LANE values[lane] =
        saturated((double)(int64_t)values[lane], named_type(step->operation, false));
    write_integers(step, types[0], values);
}

void run_resize_integer(Step *step) {
    const NumberType *types = step->operation->types;
    WideRow values;
    read_integers(step, types[1], values);
    EACH_LANE {
        values[lane] = has(step, MOD_SAT)     ? saturated((double)(int64_t)values[lane], types[0])
                       : types[0].kind == 'S' ? (uint64_t)sign_extend(values[lane], types[0].bits)
                                              : values[lane] & low_bits(types[0].bits);
    }
    write_integers(step, types[0], values);
}

// Two numbers are clamped to a narrow type, and shifted into the last source from below.
void run_pack_integers(Step *step) {
    const NumberType *types = step->operation->types;
    Row result;
    read_bits(step, 2, result);
    EACH_LANE result[lane] >>= part_shift(source(step, 2));
    for (unsigned i = 0; i < 2; i++) {
        Row bits;
        read_float_bits(step, i, bits);
        EACH_LANE {
            double value = is_float(types[1]) ? (double)nearbyintf(float_of_bits(bits[lane]))
                                              : (int32_t)bits[lane];
            if (isnan(value) || (value < 0 && (has(step, MOD_RELU) || has(step, MOD_SATRELU))))
                value = 0;
            result[lane] = result[lane] << types[0].bits |
                           (uint32_t)(saturated(value, types[0]) & low_bits(types[0].bits));
        }
    }
    write_result(step, result);
}
