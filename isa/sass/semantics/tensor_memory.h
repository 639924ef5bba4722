// Tensor memory. An address has a lane in its upper half and a column in its lower.
#pragma once

#include "isa/sass/semantics/operands.h"

enum { QUARTER_LANES = TENSOR_LANES / 4 };

static inline uint32_t tensor_address(const Step *step, const Term *term, unsigned word) {
    return uniform_word(step->warp, term->uniform, word) + (uint32_t)term->value;
}

static inline unsigned lane_at(uint32_t address) {
    return (address >> 16) % TENSOR_LANES;
}

// The first of `count` columns, or NULL after a fault if they are not all allocated.
TensorColumn *reach_columns(const Step *step, const SassBlock *block, uint32_t address,
                            unsigned count);

// In each quarter, every lane but the last takes the words of the next.
void shift_lanes_down(TensorColumn *columns, unsigned count);

// The blocks that an instruction acts on: its own, or both of its pair. 0 after a fault.
unsigned blocks_acted_on(const Step *step, SassBlock **blocks);
