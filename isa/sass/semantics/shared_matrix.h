// Matrices in shared memory, as the descriptors of asynchronous MMAs lay them out.
#pragma once

#include "isa/sass/semantics/operation.h"
#include "isa/tensor_map.h"

typedef struct {
    uint32_t start;
    uint32_t leading, stride; // the two distances in bytes; what each spans depends on the layout
    uint32_t first_row;       // of the swizzle's pattern
    Swizzle swizzle;
    bool transposed; // rows in memory run along M or N, and not along K
    bool padded;     // each 16 elements narrower than a byte take 16 bytes
    bool negated;
    bool continues_elsewhere; // past a line of 128 bytes, a row goes on at the address `leading`
    Element element;
} SharedMatrix;

// From the descriptor in a pair of uniform registers.
SharedMatrix describe_matrix(const Step *step, const Term *term, unsigned pair, bool is_blackwell,
                             Element element);

// Copies `bytes` along K from each of `rows`. False after a fault.
bool read_matrix_rows(const Step *step, const SassBlock *block, const SharedMatrix *matrix,
                      unsigned first_row, unsigned rows, unsigned bytes, uint8_t *out);

// Puts `rows` from `first_row` into the factor, as its rows from `at`. It will have `total` in all.
typedef struct {
    unsigned first_row, rows, at, total, k;
} MatrixPart;

bool read_factor(const Step *step, const SassBlock *block, const SharedMatrix *matrix,
                 MatrixPart part, Factor *factor);
