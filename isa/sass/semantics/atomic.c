// Atomics and reductions. Lanes take effect in order.
#include "isa/sass/semantics/atomic.h"

#include "isa/atomics.h"
#include "isa/sass/semantics/formats.h"
#include "isa/sass/semantics/touches.h"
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
                     type.kind == 'B'   ? ATOMIC_BRAINS
                     : type.kind == 'F' ? (type.bits == 16 ? ATOMIC_HALVES : ATOMIC_FLOAT)
                     : type.kind == 'S' ? ATOMIC_SIGNED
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

enum { MOST_WORDS = 4 };

// The operand of one lane, as it would lie in memory.
typedef union {
    uint32_t words[MOST_WORDS];
    uint8_t bytes[4 * MOST_WORDS];
} Datum;

static Datum datum_of(const Step *step, unsigned index, unsigned lane) {
    const Term *term = source(step, index);
    Datum datum = {0};
    for (unsigned word = 0; 4 * word < step->operation->access_bytes; word++)
        datum.words[word] = term->kind == TERM_REGISTER ? register_row(step, term->reg, word)[lane]
                                                        : shared_word(step, term, word);
    return datum;
}

// A vector of floats is updated element by element. Whatever else is wider than eight bytes is
// exchanged whole.
static Datum updated_datum(const Step *step, unsigned lane, Datum old, Datum operand) {
    unsigned size = step->operation->access_bytes;
    NumberType type = step->operation->types[0];
    if (kind_of(step) == ATOMIC_COMPARE)
        return memcmp(&old, &operand, sizeof old) == 0 ? datum_of(step, 2, lane) : old;
    unsigned each = type.kind ? type.bits / 8U : (unsigned)min_u64(size, 8);
    for (unsigned at = 0; at < size; at += each)
        store_little_endian(old.bytes + at,
                            updated(step, type, load_little_endian(old.bytes + at, each),
                                    load_little_endian(operand.bytes + at, each), 0),
                            each);
    return old;
}

// Shared memory has no unit for floats. A generic atomic that finds itself there does nothing, and
// the code then falls back on a loop.
static uint32_t lanes_served(const Step *step, const LaneAddresses *addresses) {
    char kind = step->operation->types[0].kind;
    uint32_t lanes = step->lanes;
    if (addresses->space == SPACE_GENERIC && wants_predicate(step, 0) &&
        (kind == 'F' || kind == 'B'))
        EACH_LANE lanes &=
            ~bit_if(window_of(address_of_lane(addresses, lane)) != SPACE_GLOBAL, lane);
    return lanes;
}

// `found` has room for four words, and gets what was there.
static void update_atomically(const Step *step, unsigned lane, uint8_t *bytes, bool is_global,
                              uint32_t *found) {
    unsigned size = step->operation->access_bytes;
    Datum old = {0};
    read_memory(step->machine, old.bytes, bytes, size);
    Datum value = updated_datum(step, lane, old, datum_of(step, 1, lane));
    step->machine->disturbed |= memcmp(&value, &old, sizeof old) != 0;
    write_memory(step->machine, is_global, bytes, value.bytes, size);
    memcpy(found, old.words, sizeof old.words);
}

static bool is_global(const LaneAddresses *addresses, unsigned lane) {
    return addresses->space == SPACE_GENERIC
               ? window_of(address_of_lane(addresses, lane)) == SPACE_GLOBAL
               : addresses->space == SPACE_GLOBAL;
}

// CAST says whether it swapped, where CAS returns the old value. Otherwise the predicate says that
// the operation was done.
void run_atomic(Step *step) {
    unsigned size = step->operation->access_bytes;
    LaneAddresses addresses;
    uint8_t *bytes[SASS_LANES];
    take_addresses(step, &addresses);
    if (!reach_each(step, &addresses, step->lanes, size, bytes))
        return;
    uint32_t done = lanes_served(step, &addresses);
    if (logs_accesses(step))
        touch_lanes(step, &addresses, done, size, TOUCH_UPDATE);
    FOR_EACH_BIT(lane, done)
        host_prefetch(bytes[lane]);
    Row results[MOST_WORDS] = {{0}};
    FOR_EACH_BIT(index, done) {
        unsigned lane = (unsigned)index;
        Datum old;
        update_atomically(step, lane, bytes[lane], is_global(&addresses, lane), old.words);
        if (has(step, MOD_CAST)) {
            Datum expected = datum_of(step, 1, lane);
            old = (Datum){.words = {memcmp(&old, &expected, sizeof old) == 0}};
            done &= ~bit_if(!old.words[0], lane);
        }
        for (unsigned word = 0; word < MOST_WORDS; word++)
            results[word][lane] = old.words[word];
    }
    write_predicate(step, 0, done);
    for (unsigned word = 0; 4 * word < size; word++)
        write_word(step, word, results[word]);
}

void run_uniform_atomic(Step *step) {
    step->lanes = lane_bits[lowest_bit(step->lanes)];
    run_atomic(step);
}
