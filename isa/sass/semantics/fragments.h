// What the instructions that work on a warp's fragments share. In a fragment, the four lanes of a
// quad share a row.
#pragma once

#include "isa/sass/semantics/operands.h"

enum { QUAD = 4, QUADS = 8 };

// False after a fault.
static inline bool whole_warp_is_here(const Step *step) {
    if (step->lanes != UINT32_MAX)
        machine_fault(step->machine, FAULT_TRAP, lowest_bit(step->lanes),
                      "only the lanes 0x%08x have come to an instruction that needs all 32",
                      step->lanes);
    return step->lanes == UINT32_MAX;
}
