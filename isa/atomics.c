#include "isa/atomics.h"

#include "isa/floats.h"
#include "sim/base/bits.h"

static double combined(AtomicKind kind, double a, double b) {
    return kind == ATOMIC_ADD ? a + b : min_or_max(a, b, kind == ATOMIC_MIN, false);
}

static uint64_t float_result(Atomic atomic, uint64_t old, uint64_t operand) {
    if (atomic.type == ATOMIC_FLOAT && atomic.bits == 64)
        return bits_of_double(combined(atomic.kind, double_of_bits(old), double_of_bits(operand)));
    if (atomic.type == ATOMIC_FLOAT)
        return bits_of_float((float)combined(atomic.kind, float_of_bits((uint32_t)old),
                                             float_of_bits((uint32_t)operand)));
    bool brain = atomic.type == ATOMIC_BRAINS;
    uint64_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 16) {
        double value = combined(atomic.kind, widen_half(old >> shift & 0xffff, brain),
                                widen_half(operand >> shift & 0xffff, brain));
        result |= (uint64_t)narrow_to_half(value, brain, ROUND_NEAREST) << shift;
    }
    return result;
}

uint64_t atomic_result(Atomic atomic, uint64_t old, uint64_t operand, uint64_t replacement) {
    if (atomic.type >= ATOMIC_FLOAT)
        return float_result(atomic, old, operand);
    uint64_t bias = atomic.type == ATOMIC_SIGNED ? bit(atomic.bits - 1U) : 0;
    switch (atomic.kind) {
    case ATOMIC_COMPARE:
        return old == operand ? replacement : old;
    case ATOMIC_ADD:
        return old + operand;
    case ATOMIC_SUBTRACT:
        return old - operand;
    case ATOMIC_MIN:
        return min_u64(operand ^ bias, old ^ bias) ^ bias;
    case ATOMIC_MAX:
        return max_u64(operand ^ bias, old ^ bias) ^ bias;
    case ATOMIC_INCREMENT:
        return old >= operand ? 0 : old + 1;
    case ATOMIC_DECREMENT:
        return !old || old > operand ? operand : old - 1;
    case ATOMIC_AND:
        return old & operand;
    case ATOMIC_OR:
        return old | operand;
    case ATOMIC_XOR:
        return old ^ operand;
    default:
        return operand;
    }
}
