// Matrix products for scripts. The numbers are small, so that sums are exact however they are
// formed.
#pragma once

#include "tests/ptx/trial.h"

enum { MOST_PRODUCT_ROWS = 288, MOST_K = 256, MOST_CHUNKS = 16 };

// B is kept transposed, so that each factor is rows of K elements.
typedef struct {
    unsigned rows[2], k;
    const Scalar *inputs[2];
    unsigned bits; // that an element has room for
    bool is_sparse, saturates, xors, is_negated;
    uint64_t codes[2][MOST_PRODUCT_ROWS][MOST_K];    // as they are stored
    uint8_t choices[MOST_PRODUCT_ROWS][MOST_CHUNKS]; // the metadata of a sparse A
    double values[2][MOST_PRODUCT_ROWS][MOST_K];     // with a sparse A's zeros
} Product;

// There is one product at a time. It comes with random factors.
Product *new_product(Trial *t, const unsigned *rows, unsigned k, const Scalar *const *inputs,
                     unsigned bits);
unsigned width_of(const Scalar *scalar);
unsigned stored_k(const Product *product, unsigned operand);

// An old sum, times 2 to the `exponent`. Integers are often about to overflow.
uint64_t random_sum(Trial *t, const Scalar *scalar, unsigned exponent);
double value_of(const Scalar *scalar, uint64_t code);
uint64_t new_sum(const Product *product, unsigned row, unsigned column, double old,
                 const Scalar *scalar);

// One of the manual's canonical layouts of a matrix in shared memory.
typedef struct {
    bool is_transposed;
    unsigned span, atom; // of the swizzle; a span of 16 is none
    uint32_t base;       // where the swizzle's pattern starts
    uint32_t start, leading, stride;
} Layout;

// For `rows` of `k` elements that have `bits` each.
Layout choose_layout(Trial *t, unsigned operand, unsigned rows, unsigned k, unsigned bits,
                     bool is_transposed);
// A line is a row, or in a transposed matrix one step along K.
uint32_t address_in(const Layout *layout, unsigned line, unsigned byte);
uint64_t descriptor_of(const Layout *layout, unsigned arch);
void put_factor(uint8_t *shared, const Layout *layout, const Product *product, unsigned operand,
                unsigned first_row, unsigned rows);
