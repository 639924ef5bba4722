// The number formats of tensor cores.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    ELEMENT_F16,
    ELEMENT_BF16,
    ELEMENT_TF32,
    ELEMENT_E4M3,
    ELEMENT_E5M2,
    ELEMENT_E4M3_FNUZ, // CDNA3's two have no infinity and no -0, and are half as large
    ELEMENT_E5M2_FNUZ,
    ELEMENT_E2M3,
    ELEMENT_E3M2,
    ELEMENT_E2M1,
    ELEMENT_E8M0, // this and the next are the formats of block scales
    ELEMENT_UE4M3,
    ELEMENT_S8,
    ELEMENT_U8,
    ELEMENT_S4,
    ELEMENT_U4,
    ELEMENT_B1,
    ELEMENT_F32,
    ELEMENT_S32,
    ELEMENT_F64,
    ELEMENT_COUNT
} Element;

// As instructions spell it.
const char *element_name(Element element);
// ELEMENT_COUNT if there is none.
Element element_named(const char *name);
unsigned element_bits(Element element);
bool element_is_whole(Element element);
// Of the smallest normal number.
int element_least_exponent(Element element);
float element_largest(Element element);
// The unit in the last place of a finite number of that size.
double element_unit(Element element, float value);

// Every input format but F64 fits a float exactly. TF32 drops its 13 low bits, without rounding.
float element_value(Element element, uint32_t bits);

// The same for elements packed from the low bits up.
void unpack_elements(Element element, const uint8_t *packed, size_t count, float *values);

// The same for elements that have a byte each. Six bits lie at its bottom, and four in its middle.
void unpack_bytes(Element element, const uint8_t *bytes, size_t count, float *values);

// Gives each of `count` packed fields a byte, and puts it at the bottom of that.
void spread_to_bytes(const uint8_t *packed, unsigned bits, size_t count, uint8_t *bytes);

// The nearest finite number in one of NVIDIA's formats of 4 to 8 bits. A format with no NaN gives
// its largest number for one.
uint8_t narrow_to_small(Element element, float value);

// The E8M0 power of two at or below the magnitude, or at or above it.
uint8_t narrow_to_scale(float value, bool rounds_up, bool saturates);

// To nearest, ties to even.
uint32_t round_to_tf32(uint32_t bits);
