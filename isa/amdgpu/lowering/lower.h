// Lowering AMDGPU instructions to micro-ops, from which native code is made. An instruction is
// lowered only if that does exactly what the interpreter does; tests/isa/ holds the two
// against each other.
#pragma once

#include "isa/amdgpu/semantics/wave.h"
#include "isa/micro/segment.h"

enum { AMD_ACTIVE_LANES = offsetof(Wave, scalars[EXEC]) };

// What lowered code takes for granted. Only the interpreter can change it.
static inline bool suits_native_code(const Wave *wave) {
    return (wave->mode & MODE_FLOAT_BITS) == USUAL_MODE && !wave->indexing;
}

// `context` is the kernel's operations; see translate.h.
void amd_lower(const void *context, Segment *segment);
uint32_t amd_target_of(const void *context, uint32_t index);
