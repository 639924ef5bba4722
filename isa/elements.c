#include "isa/elements.h"

#include "isa/floats.h"
#include "sim/base/bits.h"

static const struct {
    const char *name;
    uint8_t bits, fraction_bits;
    int16_t least_exponent;
    float largest;
} elements[ELEMENT_COUNT] = {
    [ELEMENT_F16] = {"F16", 16, 10, -14, 65504},
    [ELEMENT_BF16] = {"BF16", 16, 7, -126, 0x1.fep127F},
    [ELEMENT_TF32] = {"TF32", 32, 10, -126, 0x1.ffcp127F},
    [ELEMENT_E4M3] = {"E4M3", 8, 3, -6, 448},
    [ELEMENT_E5M2] = {"E5M2", 8, 2, -14, 57344},
    [ELEMENT_E4M3_FNUZ] = {"fp8", 8, 3, -7, 240},
    [ELEMENT_E5M2_FNUZ] = {"bf8", 8, 2, -15, 57344},
    [ELEMENT_E2M3] = {"E2M3", 6, 3, 0, 7.5F},
    [ELEMENT_E3M2] = {"E3M2", 6, 2, -2, 28},
    [ELEMENT_E2M1] = {"E2M1", 4, 1, 0, 6},
    [ELEMENT_E8M0] = {"E8", 8, 0, -127, 0x1p127F},
    [ELEMENT_UE4M3] = {"UE4M3", 8, 3, -6, 448},
    [ELEMENT_S8] = {"S8", 8, 0, 0, 127},
    [ELEMENT_U8] = {"U8", 8, 0, 0, 255},
    [ELEMENT_S4] = {"S4", 4, 0, 0, 7},
    [ELEMENT_U4] = {"U4", 4, 0, 0, 15},
    [ELEMENT_B1] = {"B1", 1, 0, 0, 1},
    [ELEMENT_F32] = {"F32", 32, 23, -126, 0x1.fffffep127F},
    [ELEMENT_S32] = {"S32", 32, 0, 0, 0x1p31F},
    [ELEMENT_F64] = {"F64", 64, 52, -1022, INFINITY},
};

const char *element_name(Element element) {
    return elements[element].name;
}

Element element_named(const char *name) {
    Element element = 0;
    while (element < ELEMENT_COUNT && strcmp(name, elements[element].name) != 0)
        element++;
    return element;
}

unsigned element_bits(Element element) {
    return elements[element].bits;
}

bool element_is_whole(Element element) {
    return (element >= ELEMENT_S8 && element <= ELEMENT_B1) || element == ELEMENT_S32;
}

int element_least_exponent(Element element) {
    return elements[element].least_exponent;
}

float element_largest(Element element) {
    return elements[element].largest;
}

static int exponent_in(Element element, float value) {
    int least = elements[element].least_exponent;
    return fabsf(value) < ldexpf(1, least) ? least : ilogbf(value);
}

double element_unit(Element element, float value) {
    return ldexp(1, exponent_in(element, value) - elements[element].fraction_bits);
}

// `infinite` is the least magnitude that is not finite, and `nan` the least that is not a number.
INLINED float small_float(uint32_t bits, unsigned width, unsigned fraction_bits, uint32_t infinite,
                          uint32_t nan) {
    uint32_t bias = (1U << (width - fraction_bits - 2)) - 1;
    uint32_t magnitude = bits & ((1U << (width - 1)) - 1);
    float normal = float_of_bits((magnitude << (23 - fraction_bits)) + ((127 - bias) << 23));
    float tiny = (float)(int32_t)magnitude * float_of_bits((128 - bias - fraction_bits) << 23);
    float value = magnitude >> fraction_bits ? normal : tiny;
    value = magnitude >= nan ? NAN : magnitude >= infinite ? INFINITY : value;
    return bits >> (width - 1) & 1 ? -value : value;
}

INLINED float value_of(Element element, uint32_t bits) {
    switch (element) {
    case ELEMENT_F16:
        return small_float(bits, 16, 10, 0x7c00, 0x7c01);
    case ELEMENT_BF16:
        return float_of_bits(bits << 16);
    case ELEMENT_TF32:
        return float_of_bits(bits & ~UINT32_C(0x1fff));
    case ELEMENT_E4M3:
        return small_float(bits, 8, 3, 0x7f, 0x7f);
    case ELEMENT_E5M2:
        return small_float(bits, 8, 2, 0x7c, 0x7d);
    case ELEMENT_E4M3_FNUZ:
        return (bits & 0xff) == 0x80 ? NAN : small_float(bits, 8, 3, UINT32_MAX, UINT32_MAX) / 2;
    case ELEMENT_E5M2_FNUZ:
        return (bits & 0xff) == 0x80 ? NAN : small_float(bits, 8, 2, UINT32_MAX, UINT32_MAX) / 2;
    case ELEMENT_UE4M3:
        return small_float(bits & 0x7f, 8, 3, 0x7f, 0x7f);
    case ELEMENT_E2M3:
        return small_float(bits, 6, 3, UINT32_MAX, UINT32_MAX);
    case ELEMENT_E3M2:
        return small_float(bits, 6, 2, UINT32_MAX, UINT32_MAX);
    case ELEMENT_E2M1:
        return small_float(bits, 4, 1, UINT32_MAX, UINT32_MAX);
    case ELEMENT_E8M0:
        return (bits & 0xff) == 0xff ? NAN
               : bits & 0xff         ? float_of_bits((bits & 0xff) << 23)
                                     : 0x1p-127F;
    case ELEMENT_S8:
        return (int8_t)bits;
    case ELEMENT_U8:
        return (uint8_t)bits;
    case ELEMENT_S4:
        return (float)((int32_t)(bits << 28) >> 28);
    case ELEMENT_U4:
        return (float)(bits & 0xf);
    case ELEMENT_B1:
        return (float)(bits & 1);
    default:
        return float_of_bits(bits);
    }
}

float element_value(Element element, uint32_t bits) {
    return value_of(element, bits);
}

// With constant arguments this becomes vector code.
INLINED void unpack_as(Element element, size_t bytes, const uint8_t *restrict packed, size_t count,
                       float *restrict values) {
    for (size_t i = 0; i < count; i++) {
        uint16_t half = 0;
        uint32_t word = 0;
        memcpy(bytes == 2 ? (void *)&half : &word, packed + i * bytes, bytes);
        values[i] = value_of(element, bytes == 1 ? packed[i] : bytes == 2 ? half : word);
    }
}

void spread_to_bytes(const uint8_t *packed, unsigned bits, size_t count, uint8_t *bytes) {
    for (size_t i = 0, at = 0; i < count; i++, at += bits) {
        uint32_t window = packed[at / 8] | (uint32_t)packed[(at + bits - 1) / 8] << 8;
        bytes[i] = (uint8_t)(window >> at % 8 & low_bits(bits));
    }
}

#define UNPACK_AS(element, bytes)                                                                  \
    case element:                                                                                  \
        unpack_as(element, bytes, packed, count, values);                                          \
        break

// An element that is narrower than a byte is at the bottom of one.
VECTORISED static void unpack_whole_bytes(Element element, const uint8_t *packed, size_t count,
                                          float *values) {
    switch (element) {
        UNPACK_AS(ELEMENT_BF16, 2);
        UNPACK_AS(ELEMENT_F16, 2);
        UNPACK_AS(ELEMENT_TF32, 4);
        UNPACK_AS(ELEMENT_F32, 4);
        UNPACK_AS(ELEMENT_E4M3, 1);
        UNPACK_AS(ELEMENT_E5M2, 1);
        UNPACK_AS(ELEMENT_E2M1, 1);
        UNPACK_AS(ELEMENT_S8, 1);
        UNPACK_AS(ELEMENT_U8, 1);
    default:
        unpack_as(element, 1, packed, count, values);
    }
}

enum { BYTES_AT_ONCE = 256 };

void unpack_elements(Element element, const uint8_t *packed, size_t count, float *values) {
    unsigned bits = elements[element].bits;
    if (bits >= 8)
        unpack_whole_bytes(element, packed, count, values);
    for (size_t done = 0; bits < 8 && done < count; done += BYTES_AT_ONCE) {
        uint8_t bytes[BYTES_AT_ONCE];
        size_t length = min_u64(count - done, BYTES_AT_ONCE);
        spread_to_bytes(packed + done * bits / 8, bits, length, bytes);
        unpack_whole_bytes(element, bytes, length, values + done);
    }
}

void unpack_bytes(Element element, const uint8_t *bytes, size_t count, float *values) {
    if (element != ELEMENT_E2M1)
        unpack_whole_bytes(element, bytes, count, values);
    for (size_t i = 0; element == ELEMENT_E2M1 && i < count; i++)
        values[i] = value_of(ELEMENT_E2M1, bytes[i] >> 2);
}

uint8_t narrow_to_small(Element element, float value) {
    unsigned sign = 1U << (elements[element].bits - 1);
    if (isnan(value))
        return (uint8_t)(sign - 1);
    int fraction_bits = elements[element].fraction_bits;
    float magnitude = fminf(fabsf(value), elements[element].largest);
    int exponent = exponent_in(element, magnitude);
    // The leading bit of the significand adds the last 1 to the exponent field.
    long code = ((exponent - elements[element].least_exponent) << fraction_bits) +
                lrintf(ldexpf(magnitude, fraction_bits - exponent));
    return (uint8_t)(code | (signbit(value) ? sign : 0));
}

uint8_t narrow_to_scale(float value, bool rounds_up, bool saturates) {
    enum { NOT_A_NUMBER = 0xff, LEAST_SCALE = 0x400000 };
    uint32_t bits = bits_of_float(value) & ~SIGN_BIT;
    if (isnan(value))
        return NOT_A_NUMBER;
    uint32_t code = (bits >> 23) + (rounds_up && bits > LEAST_SCALE && (bits & low_bits(23)));
    return (uint8_t)(code - (saturates && code == NOT_A_NUMBER));
}

uint32_t round_to_tf32(uint32_t bits) {
    return (isnan(float_of_bits(bits)) ? UINT32_MAX >> 1 : bits + 0xfff + (bits >> 13 & 1)) &
           ~UINT32_C(0x1fff);
}
