// Translating a region of a kernel into a C function, which is a NativeCode.
#pragma once

#include "isa/instruction.h"
#include "isa/micro/segment.h"

// A kernel's code, and how its vendor lowers it.
typedef struct {
    const Instruction *code;
    uint32_t count;
    unsigned lanes;
    uint32_t active; // where a warp has the mask of its active lanes
    // Adds the instruction `segment->end` to the segment, or refuses it.
    void (*lower)(const void *context, Segment *segment);
    // Where a direct branch leads, and UINT32_MAX for any other instruction.
    uint32_t (*target_of)(const void *context, uint32_t index);
    const void *context;
} Lowering;

typedef struct {
    uint32_t first, end;
} CodeRange;

// The function's name.
#define NATIVE_SYMBOL "run"

// Adds a whole C file to `source`. Sets the flag in `entries`, which begins at the range's first
// instruction, of each at which the function may be entered.
void translate(const Lowering *lowering, CodeRange range, Text *source, bool *entries);
