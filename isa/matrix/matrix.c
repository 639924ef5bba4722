#include "isa/matrix/strip.h"

#include "sim/base/bits.h"

INLINED void multiply_on_host(FloatColumn *strip, const Factor *b, size_t column, size_t k,
                              FloatColumn *products) {
    Eight sums[TILE_COLUMNS][2] = {{{0}}};
    const float *from = b->values + column * b->stride;
    for (size_t step = 0; step < k; step++, from += b->k_stride) {
        const Eight *halves = (const Eight *)strip[step];
#pragma GCC unroll 4
        for (size_t j = 0; j < TILE_COLUMNS; j++) {
            sums[j][0] += halves[0] * from[j * b->stride];
            sums[j][1] += halves[1] * from[j * b->stride];
        }
    }
#pragma GCC unroll 4
    for (size_t j = 0; j < TILE_COLUMNS; j++) {
        ((Eight *)products[j])[0] = sums[j][0];
        ((Eight *)products[j])[1] = sums[j][1];
    }
}

// No sum of one instruction's integer products is too large for a float to hold exactly.
INLINED uint32_t add_whole(uint32_t old, float products, bool saturates) {
    uint32_t addend = (uint32_t)(int32_t)products;
    uint32_t total = old + addend;
    bool overflows = (total ^ old) & (total ^ addend) & SIGN_BIT;
    return saturates && overflows ? INT32_MAX + (old >> 31) : total;
}

INLINED void add_to_column(const MatrixProduct *product, const float *restrict products,
                           uint32_t *restrict sums) {
    bool saturates = product->saturates;
    if (product->sum == ELEMENT_S32)
        EACH_ROW sums[row] = add_whole(sums[row], products[row], saturates);
    else if (product->sum == ELEMENT_F16)
        EACH_ROW sums[row] =
            bits_of_sum(round_to_half((double)float_of_bits(sums[row]) + products[row]));
    else
        EACH_ROW sums[row] = bits_of_sum(float_of_bits(sums[row]) + products[row]);
}

static Factor scaled(const MatrixProduct *product, const Factor *factor, size_t count,
                     float *values) {
    size_t run = product->k / product->scale_count;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < product->k; k++)
            values[i * product->k + k] = factor->values[i * factor->stride + k * factor->k_stride] *
                                         factor->scales[i][k / run];
    }
    return (Factor){.values = values, .stride = product->k, .k_stride = 1};
}

VECTORISED static void add_on_host(const MatrixProduct *product, const Factor *a, const Factor *b,
                                   uint32_t *sums) {
    for (size_t first = 0; first < product->m; first += MMA_ROW_GROUP) {
        FloatColumn strip[MAX_MMA_K];
        read_strip(a, first, product->k, strip);
        for (size_t column = 0; column < product->n; column += TILE_COLUMNS) {
            FloatColumn products[TILE_COLUMNS];
            multiply_on_host(strip, b, column, product->k, products);
            for (size_t j = 0; j < TILE_COLUMNS; j++)
                add_to_column(product, products[j], sums + (column + j) * product->m + first);
        }
    }
}

static __attribute__((noinline)) void
add_scaled_on_host(const MatrixProduct *product, const Factor *a, const Factor *b, uint32_t *sums) {
    float a_values[MAX_MMA_M * MAX_MMA_K];
    float b_values[MAX_MMA_N * MAX_MMA_K];
    Factor scaled_a = scaled(product, a, product->m, a_values);
    Factor scaled_b = scaled(product, b, product->n, b_values);
    add_on_host(product, &scaled_a, &scaled_b, sums);
}

INLINED float flushed(float value) {
    return float_of_bits(flush_denormal(bits_of_float(value)));
}

// An input that is subnormal counts as +0.
INLINED float input_above(float value, float least_normal) {
    return fabsf(value) < least_normal ? 0 : value;
}

// Two products, or two such sums.
INLINED void add_pairwise(const MatrixProduct *product, FloatColumn *strip, const float *b,
                          size_t b_step, float least_normal, uint32_t *restrict sums) {
    size_t pairs = product->summation.block / 2;
    EACH_ROW sums[row] = bits_of_float(input_above(float_of_bits(sums[row]), 0x1p-126F));
    for (size_t k = 0; k < product->k;) {
        FloatColumn block = {0};
        for (size_t pair = 0; pair < pairs; pair++, k += 2) {
            float even = input_above(b[k * b_step], least_normal);
            float odd = input_above(b[(k + 1) * b_step], least_normal);
            EACH_ROW block[row] = flushed(
                block[row] + flushed(flushed(input_above(strip[k][row], least_normal) * even) +
                                     flushed(input_above(strip[k + 1][row], least_normal) * odd)));
        }
        EACH_ROW sums[row] = bits_of_float(flushed(float_of_bits(sums[row]) + block[row]));
    }
}

INLINED void add_step(SumMethod method, const float *restrict a, float b, uint32_t *restrict sums) {
    if (method == SUM_FUSED)
        EACH_ROW sums[row] = bits_of_float(fmaf(a[row], b, float_of_bits(sums[row])));
    else if (method == SUM_AND_POPC)
        EACH_ROW sums[row] += count_bits((uint32_t)a[row] & (uint32_t)b);
    else
        EACH_ROW sums[row] += count_bits((uint32_t)a[row] ^ (uint32_t)b);
}

VECTORISED static void add_in_steps(const MatrixProduct *product, const Factor *a, const Factor *b,
                                    uint32_t *sums) {
    SumMethod method = product->summation.method;
    float least_normal = ldexpf(1, element_least_exponent(a->element));
    for (size_t first = 0; first < product->m; first += MMA_ROW_GROUP) {
        FloatColumn strip[MAX_MMA_K];
        read_strip(a, first, product->k, strip);
        for (size_t column = 0; column < product->n; column++) {
            const float *from = b->values + column * b->stride;
            uint32_t *to = sums + column * product->m + first;
            if (method == SUM_PAIRWISE)
                add_pairwise(product, strip, from, b->k_stride, least_normal, to);
            for (size_t k = 0; method != SUM_PAIRWISE && k < product->k; k++)
                add_step(method, strip[k], from[k * b->k_stride], to);
        }
    }
}

void multiply_add(const MatrixProduct *product, const Factor *a, const Factor *b, uint32_t *sums) {
    switch (product->summation.method) {
    case SUM_ON_HOST:
        if (product->scale_count)
            add_scaled_on_host(product, a, b, sums);
        else
            add_on_host(product, a, b, sums);
        break;
    case SUM_ALIGNED:
    case SUM_TWO_STAGES:
    case SUM_OF_GROUPS:
        add_aligned_products(product, a, b, sums);
        break;
    default:
        add_in_steps(product, a, b, sums);
    }
}

void expand_sparse(Factor *a, size_t rows, size_t k, unsigned stored_bits, SparseChoices *choices,
                   float *dense) {
    size_t group = stored_bits == 32 ? 2 : stored_bits == 4 ? 8 : 4;
    for (size_t i = 0; i < rows * k; i++)
        dense[i] = float_of_bits(HOLE_BITS);
    for (size_t stored = 0; stored < k / 2; stored++) {
        size_t index = stored / (group / 2);
        size_t within = stored % (group / 2);
        for (size_t row = 0; row < rows; row++) {
            size_t place = choices[row][index] >> (within * 4 / group * 2) & 3;
            dense[(index * group + place * group / 4 + (group == 8 ? within % 2 : 0)) * rows +
                  row] = a->values[row * a->stride + stored * a->k_stride] + 0.0F;
        }
    }
    a->values = dense;
    a->stride = 1;
    a->k_stride = rows;
}
