// Atomics and reductions. Lanes take effect in order.
#include "isa/sass/semantics/atomic.h"

#include "isa/sass/semantics/access.h"
#include "isa/sass/semantics/formats.h"
#include "sim/base/bytes.h"

uint64_t ampere_arrival(uint64_t barrier) {
    uint32_t count = (uint32_t)(barrier >> 32) + 1;
    if (!(count & ~SIGN_BIT))
        count += (uint32_t)barrier + SIGN_BIT / 2;
    return (uint64_t)count << 32 | (uint32_t)barrier;
}

static uint64_t updated_halves(const Step *step, bool brain, uint64_t old, uint64_t operand) {
    uint64_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 16) {
        double a = widen_half((uint32_t)(old >> shift) & 0xffff, brain);
        double b = widen_half((uint32_t)(operand >> shift) & 0xffff, brain);
        double value = has(step, MOD_ADD) ? a + b : min_or_max(a, b, has(step, MOD_MIN), false);
        result |= (uint64_t)narrow_to_half(value, brain, ROUND_NEAREST) << shift;
    }
    return result;
}

static uint64_t updated_float(NumberType type, uint64_t old, uint64_t operand) {
    if (type.bits == 64)
        return bits_of_double(double_of_bits(old) + double_of_bits(operand));
    float sum = float_of_bits(flush_denormal((uint32_t)old)) +
                float_of_bits(flush_denormal((uint32_t)operand));
    return isnan(sum) ? CANONICAL_NAN : flush_denormal(bits_of_float(sum));
}

static uint64_t updated(const Step *step, NumberType type, uint64_t old, uint64_t operand,
                        uint64_t replacement) {
    uint64_t bias = type.kind == 'S' ? bit(type.bits - 1U) : 0;
    bool brain = has(step, MOD_BF16x2) || type.kind == 'B';
    if (has(step, MOD_F16x2) || brain || (type.kind == 'F' && type.bits == 16))
        return updated_halves(step, brain, old, operand);
    if (type.kind == 'F')
        return updated_float(type, old, operand);
    if (has(step, MOD_ARRIVE))
        return ampere_arrival(old);
    if (has(step, MOD_POPC))
        return old + 1;
    if (has(step, MOD_ADD))
        return old + operand;
    if (has(step, MOD_MIN) || has(step, MOD_MAX))
        return ((operand ^ bias) < (old ^ bias)) == has(step, MOD_MIN) ? operand : old;
    if (has(step, MOD_INC))
        return old >= operand ? 0 : old + 1;
    if (has(step, MOD_DEC))
        return !old || old > operand ? operand : old - 1;
    if (has(step, MOD_CAS) || has(step, MOD_CAST))
        return old == operand ? replacement : old;
    return has(step, MOD_AND)   ? old & operand
           : has(step, MOD_OR)  ? old | operand
           : has(step, MOD_XOR) ? old ^ operand
                                : operand;
}

bool names_reduction(const Step *step) {
    static const Modifier reductions[] = {MOD_ADD, MOD_MIN, MOD_MAX, MOD_INC,
                                          MOD_DEC, MOD_AND, MOD_OR,  MOD_XOR};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(reductions); i++)
        found |= has(step, reductions[i]);
    return found;
}

void reduce_bytes(const Step *step, NumberType type, uint8_t *to, const uint8_t *from,
                  size_t bytes) {
    type = type.kind ? type : step->operation->types[0];
    type = type.kind ? type : (NumberType){'U', has(step, MOD_64) ? 64 : 32};
    unsigned size = type.bits / 8U;
    for (size_t at = 0; at + size <= bytes; at += size)
        store_little_endian(to + at,
                            updated(step, type, load_little_endian(to + at, size),
                                    load_little_endian(from + at, size), 0),
                            size);
}

static void read_operand(const Step *step, unsigned index, uint64_t *values) {
    Row low;
    if (step->operation->access_bytes == 8) {
        read_pair(step, source(step, index), values);
        return;
    }
    read_bits(step, index, low);
    EACH_LANE values[lane] = low[lane];
}

// CAST says whether it swapped, where CAS returns the old value. Otherwise the predicate says that
// the operation was done; code tests it to fall back on a loop where the hardware lacks one.
void run_atomic(Step *step) {
    unsigned size = step->operation->access_bytes;
    LaneAddresses addresses;
    uint8_t *bytes[SASS_LANES];
    take_addresses(step, &addresses);
    if (!reach_each(step, &addresses, step->lanes, size, bytes))
        return;
    WideRow operands;
    WideRow replacements;
    WideRow olds = {0};
    read_operand(step, 1, operands);
    read_operand(step, 2, replacements);
    uint32_t swapped = 0;
    FOR_EACH_BIT(lane, step->lanes) {
        olds[lane] = load_little_endian(bytes[lane], size);
        swapped |= bit_if(olds[lane] == operands[lane], (unsigned)lane);
        uint64_t value = updated(step, step->operation->types[0], olds[lane], operands[lane],
                                 replacements[lane]);
        step->machine->disturbed |= value != olds[lane];
        store_little_endian(bytes[lane], value, size);
    }
    write_predicate(step, 0, has(step, MOD_CAST) ? swapped : UINT32_MAX);
    if (has(step, MOD_CAST))
        EACH_LANE olds[lane] = in_mask(swapped, lane);
    if (size == 8) {
        write_pair(step, olds);
        return;
    }
    Row result;
    EACH_LANE result[lane] = (uint32_t)olds[lane];
    write_result(step, result);
}
