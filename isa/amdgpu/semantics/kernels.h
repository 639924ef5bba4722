// The loop over lanes of each row of vector.def, with no modifiers and no mask.
#pragma once

#include "isa/amdgpu/semantics/wave.h"

// A 64-bit operand is two rows, one after the other. A mask has a word for each lane.
typedef struct {
    const uint32_t *sources[3];
    LaneMask vcc;
    unsigned condition;
} Lanes;

typedef void (*VectorKernel)(const Lanes *lanes, uint32_t *restrict out, uint32_t *restrict flags);

extern const VectorKernel vector_kernels[];
