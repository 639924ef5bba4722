// Atomics and reductions. Lanes take effect in order.
#include "isa/sass/semantics/atomic.h"

#include "isa/atomics.h"
#include "isa/sass/semantics/access.h"
#include "isa/sass/semantics/formats.h"
#include "sim/base/bytes.h"

uint64_t ampere_arrival(uint64_t barrier) {
    uint32_t count = (uint32_t)(barrier >> 32) + 1;
    if (!(count & ~SIGN_BIT))
        count += (uint32_t)barrier + SIGN_BIT / 2;
    return (uint64_t)count << 32 | (uint32_t)barrier;
}

static AtomicKind kind_of(const Step *step) {
    static const struct {
        Modifier modifier;
        AtomicKind kind;
    } kinds[] = {{MOD_ADD, ATOMIC_ADD},       {MOD_MIN, ATOMIC_MIN},
                 {MOD_MAX, ATOMIC_MAX},       {MOD_INC, ATOMIC_INCREMENT},
                 {MOD_DEC, ATOMIC_DECREMENT}, {MOD_CAS, ATOMIC_COMPARE},
                 {MOD_CAST, ATOMIC_COMPARE},  {MOD_AND, ATOMIC_AND},
                 {MOD_OR, ATOMIC_OR},         {MOD_XOR, ATOMIC_XOR}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (has(step, kinds[i].modifier))
            return kinds[i].kind;
    }
    return ATOMIC_EXCHANGE;
}

static uint64_t updated(const Step *step, NumberType type, uint64_t old, uint64_t operand,
                        uint64_t replacement) {
    if (has(step, MOD_ARRIVE))
        return ampere_arrival(old);
    if (has(step, MOD_POPC))
        return old + 1;
    Atomic atomic = {kind_of(step),
                     has(step, MOD_BF16x2) || type.kind == 'B'                       ? ATOMIC_BRAINS
                     : has(step, MOD_F16x2) || (type.kind == 'F' && type.bits == 16) ? ATOMIC_HALVES
                     : type.kind == 'F'                                              ? ATOMIC_FLOAT
                     : type.kind == 'S'                                              ? ATOMIC_SIGNED
                                        : ATOMIC_UNSIGNED,
                     type.bits};
    if (atomic.type != ATOMIC_FLOAT || type.bits != 32)
        return atomic_result(atomic, old, operand, replacement);
    uint32_t sum = (uint32_t)atomic_result(atomic, flush_denormal((uint32_t)old),
                                           flush_denormal((uint32_t)operand), 0);
    return isnan(float_of_bits(sum)) ? CANONICAL_NAN : flush_denormal(sum);
}

bool names_reduction(const Step *step) {
    return kind_of(step) >= ATOMIC_ADD;
}

void reduce_bytes(const Step *step, NumberType type, uint8_t *to, const uint8_t *from,
                  size_t bytes) {
    type = type.kind ? type : step->operation->types[0];
    type = type.kind ? type : (NumberType){'U', has(step, MOD_64) ? 64 : 32};
    unsigned size = type.bits / 8U;
    for (size_t at = 0; at + size <= bytes; at += size)
        write_number(step->machine, step->operation->space == SPACE_GLOBAL, to + at,
                     updated(step, type, read_number(step->machine, to + at, size),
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
        olds[lane] = read_number(step->machine, bytes[lane], size);
        swapped |= bit_if(olds[lane] == operands[lane], (unsigned)lane);
        uint64_t value = updated(step, step->operation->types[0], olds[lane], operands[lane],
                                 replacements[lane]);
        step->machine->disturbed |= value != olds[lane];
        bool is_global = (uintptr_t)bytes[lane] == address_of_lane(&addresses, (unsigned)lane);
        write_number(step->machine, is_global, bytes[lane], value, size);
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
