// How an atomic instruction on global memory is cut into packets for the L2.
#pragma once

#include "isa/instruction.h"
#include "sim/base/sectors.h"
#include "sim/config/atomic_unit.h"

static inline bool is_atomic(const Instruction *instruction) {
    return instruction->action == ACTION_ATOMIC || instruction->action == ACTION_REDUCE;
}

// The bytes that each lane sends besides its address.
static inline unsigned atomic_operand_bytes(const Instruction *instruction) {
    return instruction->access_bytes * (instruction->compares ? 2U : 1U);
}

// How many lanes update each element of the line, on average. They go one after another.
unsigned atomic_repeats(const Instruction *instruction, LineAccess access);

// The L2's time for those updates, as a number of lookups, if no others come just before them.
double atomic_lookups(const Config *config, const Instruction *instruction, LineAccess access);

// The sectors that the packets take of the SM's port, beyond those that a store to the same words
// would.
unsigned atomic_overhead(const Config *config, const Instruction *instruction,
                         const LineAccess *lines, size_t count);
