// The number formats of tensor cores, and their one operation.
#pragma once

#include "isa/elements.h"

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
