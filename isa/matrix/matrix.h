// The one operation of tensor cores: D = A B + C.
#pragma once

#include "isa/floats.h"
#include "isa/matrix/summation.h"

enum { MAX_MMA_M = 128, MAX_MMA_N = 256, MAX_MMA_K = 128, MMA_ROW_GROUP = 16, MAX_SCALES = 6 };

// A or B. Element (i, k) is values[i * stride + k * k_stride], and i is a row of A or a column of
// B.
typedef struct {
    float *values;
    size_t stride, k_stride;
    Element element;
    float (*scales)[MAX_SCALES]; // for each i, one for each equal part of K
} Factor;

typedef struct {
    size_t m, n, k; // `m` is a multiple of MMA_ROW_GROUP, and the others of 4
    Summation summation;
    Element sum; // F32, F16 or S32
    bool saturates;
    bool is_sparse;     // A has been through expand_sparse
    size_t scale_count; // 0 if the factors have no scales
    Element scale;
} MatrixProduct;

// Element (i, j) of C, and then of D, is sums[j * m + i]. An F16 sum is held as a float.
void multiply_add(const MatrixProduct *product, const Factor *a, const Factor *b, uint32_t *sums);

// The 16 bits of such a sum.
INLINED uint32_t half_of_sum(uint32_t sum) {
    float size = fabsf(float_of_bits(sum));
    uint32_t code = size < 0x1p-14F ? (uint32_t)(int32_t)(size * 0x1p24F)
                                    : (bits_of_float(size) >> 13) - ((127 - 15) << 10);
    return isnan(size) ? 0x7fff : (sum >> 16 & 0x8000) | (isinf(size) ? 0x7c00 : code);
}

// Spreads out the K / 2 elements that are stored for each row of A, into `dense`. A row has one
// choice for each group of K. A choice is two indices of two bits, which place two elements among
// four, two pairs of 4-bit elements among four, or the two halves of a TF32 element.
typedef uint8_t SparseChoices[MAX_MMA_K / 4];
void expand_sparse(Factor *a, size_t rows, size_t k, unsigned stored_bits, SparseChoices *choices,
                   float *dense);
