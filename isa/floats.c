#include "isa/floats.h"

#include "sim/base/bits.h"

enum { HALF_SIGN = 0x8000, HALF_NAN = 0x7fff };

uint32_t narrow_to_half(double value, bool brain, Rounding rounding) {
    int fraction_bits = brain ? 7 : 10;
    int least_exponent = brain ? -126 : -14;
    uint32_t infinity = brain ? 0x7f80 : 0x7c00;
    uint32_t sign = signbit(value) ? HALF_SIGN : 0;
    if (isnan(value))
        return HALF_NAN;
    if (isinf(value))
        return sign | infinity;

    uint64_t bits = bits_of_double(fabs(value));
    int exponent = (int)(bits >> 52) - 1023;
    uint64_t significand = (bits & low_bits(52)) | (bits >> 52 ? bit(52) : 0);
    int kept_exponent = exponent > least_exponent ? exponent : least_exponent;
    unsigned dropped =
        (unsigned)min_u64((uint64_t)(52 - fraction_bits + kept_exponent - exponent), 63);
    uint64_t whole = significand >> dropped;
    uint64_t rest = significand & low_bits(dropped);
    bool away = rounding == (sign ? ROUND_DOWN : ROUND_UP);
    whole += rounding == ROUND_NEAREST ? rest + (whole & 1) > bit(dropped - 1) : away && rest;
    // The leading bit of `whole` adds the last 1 to the exponent field.
    uint64_t magnitude = ((uint64_t)(kept_exponent - least_exponent) << fraction_bits) + whole;
    return sign | (uint32_t)min_u64(magnitude,
                                    rounding == ROUND_NEAREST || away ? infinity : infinity - 1);
}
