// The updates that atomics and reductions make.
#pragma once

#include <stdint.h>

typedef enum {
    ATOMIC_EXCHANGE,
    ATOMIC_COMPARE,
    ATOMIC_ADD,
    ATOMIC_SUBTRACT,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_INCREMENT,
    ATOMIC_DECREMENT,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
} AtomicKind;

// The last two are pairs of FP16 and of BF16.
typedef enum {
    ATOMIC_UNSIGNED,
    ATOMIC_SIGNED,
    ATOMIC_FLOAT,
    ATOMIC_HALVES,
    ATOMIC_BRAINS
} AtomicType;

typedef struct {
    AtomicKind kind;
    AtomicType type;
    uint8_t bits;
} Atomic;

// ATOMIC_COMPARE stores `replacement` if it finds `operand`. The result's excess bits are
// arbitrary.
uint64_t atomic_result(Atomic atomic, uint64_t old, uint64_t operand, uint64_t replacement);
