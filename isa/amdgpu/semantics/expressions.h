// What the rows of scalar.def and vector.def are written in.
#pragma once

#include "isa/amdgpu/semantics/wave.h"

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define HOLDS(a, b)                                                                                \
    ((condition & ((a) < (b)    ? IS_LESS                                                          \
                   : (a) == (b) ? IS_EQUAL                                                         \
                   : (a) > (b)  ? IS_GREATER                                                       \
                                : IS_UNORDERED)) != 0)

INLINED uint64_t join(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

// These two give -1 if no bit is set.
INLINED uint32_t first_one(uint64_t value) {
    return value ? lowest_bit(value) : UINT32_MAX;
}

INLINED uint32_t zeros_above(uint64_t value, unsigned bits) {
    return value ? (unsigned)__builtin_clzll(value) - (64 - bits) : UINT32_MAX;
}
