// The number formats of tensor cores, and their one operation.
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
    ELEMENT_E2M3,
    ELEMENT_E3M2,
    ELEMENT_E2M1,
    ELEMENT_E8M0,
    ELEMENT_S8,
    ELEMENT_U8,
    ELEMENT_S4,
    ELEMENT_U4,
    ELEMENT_F32,
    ELEMENT_S32,
    ELEMENT_F64,
    ELEMENT_COUNT
} Element;

// As instructions spell it.
const char *element_name(Element element);
unsigned element_bits(Element element);

// Every input format but F64 fits a float exactly. TF32 drops its 13 low bits, without rounding.
float element_value(Element element, uint32_t bits);

// The same for elements packed from the low bits up.
void unpack_elements(Element element, const uint8_t *packed, size_t count, float *values);

// The nearest E4M3 or E5M2 number, or the largest finite one.
uint8_t narrow_to_byte(Element element, float value);

// To nearest, ties to even.
uint32_t round_to_tf32(uint32_t bits);

enum { MAX_MMA_M = 128, MAX_MMA_N = 256, MAX_MMA_K = 64, MMA_ROW_GROUP = 16 };

// An operand with its K axis. Element (i, k) is values[i * stride + k * k_stride].
typedef struct {
    float values[MAX_MMA_N * MAX_MMA_K];
    size_t stride, k_stride;
} Factor;

// products[j * m + i] is the sum over k of a(i, k) b(j, k), formed in FP32 in order of k.
// `m` is a multiple of MMA_ROW_GROUP, and `n` of 4.
void multiply_factors(const Factor *a, const Factor *b, size_t m, size_t n, size_t k,
                      float *products);
