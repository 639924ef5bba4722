// What the instruction descriptor and the optional operands of a tcgen05 MMA say.
#pragma once

#include "isa/sass/semantics/operation.h"

enum { SOURCE_A, SOURCE_B, SOURCE_SUMS, SOURCE_METADATA, SOURCE_FORM, FIRST_OPTION };

typedef struct {
    MatrixProduct product; // of one block, which has its share of M
    unsigned blocks;
    // Fewer than 128 rows either repeat down the lanes, with a part of N in each repeat, or else
    // take 16 lanes of each quarter.
    unsigned parts;
    Element inputs[2];
    unsigned input_bits; // that an element takes in memory
    bool negated[2], transposed[2];
    unsigned selector; // of the metadata's column

    const Term *scales; // the addresses of A's and B's, or NULL
    unsigned first_scale[2];

    const Term *disabled_lanes; // or NULL
    uint64_t zero_columns;      // the descriptor of B's columns that count as 0
    unsigned sum_shift;         // the old sums are divided by 2 to this
} QueuedForm;

// False after a fault.
bool read_queued_form(const Step *step, QueuedForm *form);

unsigned first_column_of_b(const QueuedForm *form);
bool column_is_zero(const QueuedForm *form, unsigned column);
