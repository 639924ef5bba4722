// Lowering SASS to micro-ops, from which native code is made. An instruction is lowered only if
// that does exactly what its operation does; tests/isa/ holds the two against each other.
#pragma once

#include "isa/micro/segment.h"
#include "isa/sass/semantics/operation.h"

typedef struct {
    const Operation *operations;
    const SassMachine *machine; // for the sizes of its constant banks, which no launch changes
    unsigned zero_row;          // a row of registers that stays zero
} SassLowering;

enum { SASS_ACTIVE_LANES = offsetof(SassWarp, paths[0].lanes) };

// `context` is a SassLowering; see translate.h.
void sass_lower(const void *context, Segment *segment);
uint32_t sass_target_of(const void *context, uint32_t index);
