// The lines of global memory that a bulk copy touches, in order.
#pragma once

#include "isa/record_operands.h"
#include "sim/base/sectors.h"

#include <stdbool.h>

typedef struct {
    uint64_t address, row_bytes;
    uint64_t counts[BOX_AXES], pitches[BOX_AXES];
    uint64_t row, rows, offset; // how far it has got
    uint64_t row_address;
} BoxWalk;

// From the operands of a record, of which there are `count`.
BoxWalk box_walk(const uint64_t *operands, unsigned count);

static inline bool box_is_done(const BoxWalk *walk) {
    return walk->row == walk->rows;
}

// The box must not be done. Rows never share a request.
LineAccess box_next(BoxWalk *walk);
