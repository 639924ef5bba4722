#include "isa/amdgpu/semantics/numerics.h"

#include "isa/elements.h"
#include "isa/floats.h"
#include "sim/base/bits.h"

#include <float.h>

static int least_exponent(unsigned bits) {
    return bits == 32 ? FLT_MIN_EXP - 1 : DBL_MIN_EXP - 1;
}

// As its field has it, less the bias: all denormals have the same.
static int stored_exponent(double x, unsigned bits) {
    int least = least_exponent(bits) - 1;
    return !isfinite(x) ? 1 - least : x == 0 || ilogb(x) < least ? least : ilogb(x);
}

static bool is_tiny(long double x, unsigned bits) {
    return fabsl(x) < (bits == 32 ? FLT_MIN : DBL_MIN);
}

// A quotient of two such numbers is far from every special case, in FP32 and FP64.
static bool is_moderate(double x) {
    return fabs(x) > 0x1p-40 && fabs(x) < 0x1p40;
}

double scale_for_division(double value, double denominator, double numerator, unsigned bits,
                          uint32_t *flag) {
    double up = bits == 32 ? 0x1p64 : 0x1p128;
    *flag = 0;
    if (is_moderate(numerator) && is_moderate(denominator))
        return value;
    if (numerator == 0 || denominator == 0)
        return NAN;
    int exponent = stored_exponent(numerator, bits);
    bool tiny_reciprocal = is_tiny(1.0L / denominator, bits);
    bool tiny_quotient = is_tiny((long double)numerator / denominator, bits);
    if (exponent - stored_exponent(denominator, bits) >= (bits == 32 ? 96 : 768)) {
        *flag = 1;
        return value == denominator ? value * up : value;
    }
    if (is_tiny(denominator, bits))
        return value * up;
    *flag = tiny_quotient;
    if (tiny_reciprocal)
        return !tiny_quotient || value == denominator ? value / up : value;
    if (tiny_quotient)
        return value == numerator ? value * up : value;
    return exponent < least_exponent(bits) + (bits == 32 ? FLT_MANT_DIG - 1 : DBL_MANT_DIG)
               ? value * up
               : value;
}

// The sum is rounded to odd in a wider format, so that rounding it again is as good as once.
double fma_and_unscale(double a, double b, double c, unsigned bits) {
    long double sum = fmal(a, b, c);
    long double lost = fmal(a, b, c - sum);
    int exponent = 0;
    if (isfinite(sum) && lost != 0 && fmodl(ldexpl(frexpl(sum, &exponent), LDBL_MANT_DIG), 2) == 0)
        sum = nextafterl(sum, lost > 0 ? INFINITY : -INFINITY);
    sum = ldexpl(sum, (fabs(c) >= 2 ? 2 : -2) * (int)bits);
    return bits == 32 ? (double)(float)sum : (double)sum;
}

double fix_quotient(double quotient, double denominator, double numerator, unsigned bits) {
    if (is_moderate(numerator) && is_moderate(denominator) && !isnan(quotient))
        return copysign(quotient, numerator * denominator);
    if (!isfinite(numerator) || !isfinite(denominator) || numerator == 0 || denominator == 0)
        return numerator / denominator;
    double sign = !signbit(numerator) == !signbit(denominator) ? 1 : -1;
    if (bits > 16 && stored_exponent(numerator, bits) - stored_exponent(denominator, bits) <
                         (bits == 32 ? -150 : -1075))
        return 0 * sign;
    return copysign(isnan(quotient) ? INFINITY : quotient, sign);
}

double piece_of_two_over_pi(double x, unsigned piece) {
    static const uint64_t digits[] = {
        0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
        0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
        0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
        0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
        0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
    enum { KNOWN_DIGITS = 1201, LAST_WITHOUT_SHIFT = 1077, FIRST_SCALED = 1968 };
    unsigned exponent = bits_of_double(x) >> 52 & 0x7ff;
    unsigned first =
        piece * DBL_MANT_DIG + (exponent > LAST_WITHOUT_SHIFT ? exponent - LAST_WITHOUT_SHIFT : 0);
    uint64_t whole = 0;
    for (unsigned i = first; i < first + DBL_MANT_DIG; i++)
        whole = whole << 1 | (i < KNOWN_DIGITS ? digits[i / 64] >> (63 - i % 64) & 1 : 0);
    return ldexp((double)whole, (exponent >= FIRST_SCALED ? 128 : 0) - DBL_MANT_DIG - (int)first);
}

// The angle is folded first, so that the zeros are exact.
double sine_of_turns(double turns, double phase) {
    double part = remainder(turns, 1);
    if (phase != 0)
        part = phase - fabs(part);
    else if (fabs(part) > 0.25)
        part = copysign(0.5, part) - part;
    return sin(2 * M_PI * part);
}

double fraction(double x, int digits) {
    double part = x - floor(x);
    return isnan(part) ? part : fmin(part, 1 - ldexp(1, -digits));
}

double significand_of(double x) {
    int exponent = 0;
    return frexp(x, &exponent);
}

int exponent_of(double x) {
    return isfinite(x) && x != 0 ? ilogb(x) + 1 : 0;
}

// From minus infinity up, after the two kinds of NaN.
unsigned class_of(double x, double least_normal, unsigned quiet) {
    unsigned size = x == 0 ? 0 : fabs(x) < least_normal ? 1 : isinf(x) ? 3 : 2;
    return isnan(x) ? quiet % 2 : signbit(x) ? 5 - size : 6 + size;
}

enum { BYTE_SIGN = 0x80 };

float widen_byte(unsigned bits, ByteFloat format) {
    return element_value(format == FP8 ? ELEMENT_E4M3_FNUZ : ELEMENT_E5M2_FNUZ, bits);
}

unsigned narrow_to_byte_float(float x, ByteFloat format) {
    if (!isfinite(x))
        return BYTE_SIGN;
    int least = 1 - (64 >> format);
    int exponent = x == 0 || ilogbf(x) < least ? least : ilogbf(x);
    unsigned bits = ((unsigned)(exponent - least) << format) +
                    (unsigned)rint(ldexp(fabsf(x), (int)format - exponent));
    return bits >= BYTE_SIGN ? BYTE_SIGN : bits | (bits && x < 0 ? BYTE_SIGN : 0);
}
