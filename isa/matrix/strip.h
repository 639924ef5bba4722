// What the methods of summation share. Each works on a strip of 16 rows, which is two of the host's
// vectors.
#pragma once

#include "isa/matrix/matrix.h"

enum { TILE_COLUMNS = 4 }; // so many columns of a strip's sums fill the host's registers

#define EACH_ROW for (size_t row = 0; row < MMA_ROW_GROUP; row++)

typedef float Eight __attribute__((vector_size(32), aligned(4), may_alias));
typedef float FloatColumn[MMA_ROW_GROUP];

// Stands for an element that a sparse A does not store. Its product is not formed at all, so it
// gives no NaN with an infinity. The zeros that are stored are all made positive.
#define HOLE_BITS SIGN_BIT

INLINED void read_strip(const Factor *a, size_t first_row, size_t k, FloatColumn *restrict strip) {
    const float *from = a->values + first_row * a->stride;
    for (size_t step = 0; step < k; step++, from += a->k_stride) {
        if (a->stride == 1)
            memcpy(strip[step], from, sizeof *strip);
        else
            EACH_ROW strip[step][row] = from[row * a->stride];
    }
}

INLINED uint32_t bits_of_sum(float sum) {
    return isnan(sum) ? UINT32_MAX >> 1 : bits_of_float(sum);
}

// To the nearest F16. Adding a large number makes the host round at the right place.
INLINED float round_to_half(double value) {
    double binade = double_of_bits(bits_of_double(value) & UINT64_C(0x7ff) << 52);
    double large = (binade < 0x1p-14 ? 0x1p-14 : binade > 0x1p16 ? 0x1p16 : binade) * 0x1.8p42;
    double rounded = value + large - large;
    return (float)(fabs(rounded) > 65504 ? rounded * (double)INFINITY : rounded);
}

// For SUM_ALIGNED, SUM_TWO_STAGES and SUM_OF_GROUPS.
void add_aligned_products(const MatrixProduct *product, const Factor *a, const Factor *b,
                          uint32_t *sums);
