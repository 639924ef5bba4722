#include "isa/matrix.h"

#include "sim/base/bits.h"
#include "sim/base/vectors.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    uint8_t bits, fraction_bits;
} elements[ELEMENT_COUNT] = {
    [ELEMENT_F16] = {"F16", 16, 10},   [ELEMENT_BF16] = {"BF16", 16, 7},
    [ELEMENT_TF32] = {"TF32", 32, 10}, [ELEMENT_E4M3] = {"E4M3", 8, 3},
    [ELEMENT_E5M2] = {"E5M2", 8, 2},   [ELEMENT_E2M3] = {"E2M3", 6, 3},
    [ELEMENT_E3M2] = {"E3M2", 6, 2},   [ELEMENT_E2M1] = {"E2M1", 4, 1},
    [ELEMENT_E8M0] = {"E8M0", 8, 0},   [ELEMENT_S8] = {"S8", 8, 0},
    [ELEMENT_U8] = {"U8", 8, 0},       [ELEMENT_S4] = {"S4", 4, 0},
    [ELEMENT_U4] = {"U4", 4, 0},       [ELEMENT_F32] = {"F32", 32, 23},
    [ELEMENT_S32] = {"S32", 32, 0},    [ELEMENT_F64] = {"F64", 64, 52},
};

const char *element_name(Element element) {
    return elements[element].name;
}

unsigned element_bits(Element element) {
    return elements[element].bits;
}

INLINED float as_float(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// `infinite` is the least magnitude that is not finite, and `nan` the least that is not a number.
INLINED float small_float(uint32_t bits, unsigned width, unsigned fraction_bits, uint32_t infinite,
                          uint32_t nan) {
    uint32_t bias = (1U << (width - fraction_bits - 2)) - 1;
    uint32_t magnitude = bits & ((1U << (width - 1)) - 1);
    float normal = as_float((magnitude << (23 - fraction_bits)) + ((127 - bias) << 23));
    float tiny = (float)(int32_t)magnitude * as_float((128 - bias - fraction_bits) << 23);
    float value = magnitude >> fraction_bits ? normal : tiny;
    value = magnitude >= nan ? NAN : magnitude >= infinite ? INFINITY : value;
    return bits >> (width - 1) & 1 ? -value : value;
}

INLINED float value_of(Element element, uint32_t bits) {
    switch (element) {
    case ELEMENT_F16:
        return small_float(bits, 16, 10, 0x7c00, 0x7c01);
    case ELEMENT_BF16:
        return as_float(bits << 16);
    case ELEMENT_TF32:
        return as_float(bits & ~UINT32_C(0x1fff));
    case ELEMENT_E4M3:
        return small_float(bits, 8, 3, 0x7f, 0x7f);
    case ELEMENT_E5M2:
        return small_float(bits, 8, 2, 0x7c, 0x7d);
    case ELEMENT_E2M3:
        return small_float(bits, 6, 3, UINT32_MAX, UINT32_MAX);
    case ELEMENT_E3M2:
        return small_float(bits, 6, 2, UINT32_MAX, UINT32_MAX);
    case ELEMENT_E2M1:
        return small_float(bits, 4, 1, UINT32_MAX, UINT32_MAX);
    case ELEMENT_E8M0:
        return (bits & 0xff) == 0xff ? NAN
               : bits & 0xff         ? as_float((bits & 0xff) << 23)
                                     : 0x1p-127F;
    case ELEMENT_S8:
        return (int8_t)bits;
    case ELEMENT_U8:
        return (uint8_t)bits;
    case ELEMENT_S4:
        return (float)((int32_t)(bits << 28) >> 28);
    case ELEMENT_U4:
        return (float)(bits & 0xf);
    default:
        return as_float(bits);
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

VECTORISED void unpack_elements(Element element, const uint8_t *packed, size_t count,
                                float *values) {
    size_t bits = elements[element].bits;
    if (element == ELEMENT_BF16) {
        unpack_as(ELEMENT_BF16, 2, packed, count, values);
    } else if (element == ELEMENT_F16) {
        unpack_as(ELEMENT_F16, 2, packed, count, values);
    } else if (element == ELEMENT_TF32) {
        unpack_as(ELEMENT_TF32, 4, packed, count, values);
    } else if (element == ELEMENT_E4M3) {
        unpack_as(ELEMENT_E4M3, 1, packed, count, values);
    } else {
        for (size_t i = 0, at = 0; i < count; i++, at += bits) {
            uint32_t window = packed[at / 8] | (uint32_t)packed[(at + bits - 1) / 8] << 8;
            values[i] = value_of(element, window >> at % 8);
        }
    }
}

uint8_t narrow_to_byte(Element element, float value) {
    if (isnan(value))
        return 0x7f;
    int fraction_bits = elements[element].fraction_bits;
    int least_exponent = element == ELEMENT_E4M3 ? -6 : -14;
    float magnitude = fminf(fabsf(value), element == ELEMENT_E4M3 ? 448 : 57344);
    int exponent = magnitude < ldexpf(1, least_exponent) ? least_exponent : ilogbf(magnitude);
    // The leading bit of the significand adds the last 1 to the exponent field.
    long code = ((exponent - least_exponent) << fraction_bits) +
                lrintf(ldexpf(magnitude, fraction_bits - exponent));
    return (uint8_t)(code | (signbit(value) ? 0x80 : 0));
}

uint32_t round_to_tf32(uint32_t bits) {
    return (isnan(as_float(bits)) ? UINT32_MAX >> 1 : bits + 0xfff + (bits >> 13 & 1)) &
           ~UINT32_C(0x1fff);
}

typedef float Eight __attribute__((vector_size(32), aligned(4), may_alias));

// Sixteen rows by four columns at a time, which fills the host's registers. The products of inputs
// are exact, so that fusing the additions would change nothing.
VECTORISED void multiply_factors(const Factor *a, const Factor *b, size_t m, size_t n, size_t k,
                                 float *products) {
    for (size_t row = 0; row < m; row += MMA_ROW_GROUP) {
        float strip[MAX_MMA_K][MMA_ROW_GROUP];
        for (size_t i = 0; i < MMA_ROW_GROUP; i++) {
            for (size_t step = 0; step < k; step++)
                strip[step][i] = a->values[(row + i) * a->stride + step * a->k_stride];
        }
        for (size_t column = 0; column < n; column += 4) {
            Eight sums[4][2] = {{{0}}};
            const float *from = b->values + column * b->stride;
            for (size_t step = 0; step < k; step++, from += b->k_stride) {
                const Eight *halves = (const Eight *)strip[step];
#pragma GCC unroll 4
                for (size_t j = 0; j < 4; j++) {
                    sums[j][0] += halves[0] * from[j * b->stride];
                    sums[j][1] += halves[1] * from[j * b->stride];
                }
            }
#pragma GCC unroll 4
            for (size_t j = 0; j < 4; j++) {
                Eight *to = (Eight *)(products + (column + j) * m + row);
                to[0] = sums[j][0];
                to[1] = sums[j][1];
            }
        }
    }
}
