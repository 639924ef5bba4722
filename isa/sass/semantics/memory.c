// Loads, stores and copies.
#include "isa/sass/semantics/access.h"
#include "sim/base/bytes.h"

static uint32_t extend_small(const Step *step, uint32_t value) {
    NumberType type = step->operation->types[0];
    return type.kind == 'S' ? (uint32_t)sign_extend(value, type.bits) : value;
}

INLINED uint32_t word_at(const uint8_t *bytes) {
    uint32_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

// Whether all lanes touch one run of single words, which can be moved at once.
static bool is_one_run(const Step *step) {
    const Addresses *addresses = step->addresses;
    return step->lanes == UINT32_MAX && step->operation->access_bytes == 4 && addresses->strided &&
           addresses->stride == 4 && addresses->space != SPACE_LOCAL;
}

VECTORISED void run_load(Step *step) {
    Reached reached;
    if (!reach_operand(step, &reached))
        return;
    // Idle lanes read what a busy one does, so that the loops need no branches.
    uint32_t lanes = step->lanes;
    uint8_t *busy = reached.bytes[lowest_bit(lanes)];
    if (lanes != UINT32_MAX)
        EACH_LANE reached.bytes[lane] = in_mask(lanes, lane) ? reached.bytes[lane] : busy;
    unsigned size = step->operation->access_bytes;
    for (unsigned word = 0; 4 * word < size; word++) {
        Row values;
        if (is_one_run(step)) {
            copy_lanes(values, reached.bytes[0], sizeof values);
        } else if (size >= 4) {
#pragma GCC unroll 32
            EACH_LANE values[lane] = word_at(reached.bytes[lane] + 4 * word);
        } else {
            EACH_LANE values[lane] =
                extend_small(step, (uint32_t)load_little_endian(reached.bytes[lane], size));
        }
        write_word(step, word, values);
    }
}

void run_store(Step *step) {
    Reached reached;
    if (!reach_operand(step, &reached))
        return;
    unsigned size = step->operation->access_bytes;
    for (unsigned word = 0; 4 * word < size; word++) {
        Row values;
        read_word(step, source(step, 1), word, values);
        if (is_one_run(step)) {
            copy_lanes(reached.bytes[0], values, sizeof values);
        } else if (size >= 4) {
            FOR_EACH_BIT(lane, step->lanes)
                memcpy(reached.bytes[lane] + 4 * word, &values[lane], 4);
        } else {
            FOR_EACH_BIT(lane, step->lanes)
                store_little_endian(reached.bytes[lane], values[lane], size);
        }
    }
}

VECTORISED void run_load_constant(Step *step) {
    const Term *term = source(step, 0);
    unsigned size = step->operation->access_bytes;
    WideRow addresses;
    compute_addresses(step, term, SPACE_CONSTANT, addresses);
    EACH_LANE addresses[lane] = (uint64_t)term->bank << 16 | addresses[lane] % BANK_BYTES;
    report_addresses(step, SPACE_CONSTANT, addresses, step->lanes);
    for (unsigned word = 0; 4 * word < size; word++) {
        Row values;
        if (term->reg == ZERO_REGISTER && size >= 4) {
            read_word(step, term, word, values);
        } else {
            EACH_LANE {
                uint64_t offset = addresses[lane] + 4 * word;
                uint32_t value = constant_word(step->machine, term->bank, offset - offset % 4) >>
                                 (8 * (offset % 4));
                values[lane] =
                    size < 4 ? extend_small(step, value & (uint32_t)low_bits(8 * size)) : value;
            }
        }
        write_word(step, word, values);
    }
}

// The copy is done at once: a correct program cannot tell. Bytes that are not read become zero:
// all of them if the predicate is false, and with .ZFILL as many as the address's low bits say.
void run_copy_to_shared(Step *step) {
    unsigned size = step->operation->access_bytes;
    WideRow addresses;
    Reached targets;
    Reached sources;
    compute_addresses(step, source(step, 0), SPACE_SHARED, addresses);
    if (!reach(step, SPACE_SHARED, addresses, step->lanes, size, &targets))
        return;
    compute_addresses(step, source(step, 1), SPACE_GLOBAL, addresses);
    Row unread;
    EACH_LANE {
        unread[lane] = has(step, MOD_ZFILL) ? (uint32_t)addresses[lane] & (size - 1) : 0;
        addresses[lane] -= unread[lane];
    }
    uint32_t reading = step->lanes & read_condition(step, 0, UINT32_MAX);
    step->addresses->lanes = 0;
    if (reading && !reach(step, SPACE_GLOBAL, addresses, reading, size, &sources))
        return;
    FOR_EACH_BIT(lane, step->lanes)
        memset(targets.bytes[lane], 0, size);
    FOR_EACH_BIT(lane, reading)
        memcpy(targets.bytes[lane], sources.bytes[lane], size - unread[lane]);
}

void run_wait_for_copies(Step *step) {
    // Copy groups are counted on the first of the compiler's barriers.
    bool for_copies = source(step, 0)->value == 0;
    step->operands[0] = for_copies ? source(step, 1)->value : UINT32_MAX;
    step->operand_count = 1;
}

void run_query_space(Step *step) {
    WideRow addresses;
    compute_addresses(step, source(step, 0), SPACE_GENERIC, addresses);
    Space wanted = has(step, MOD_S) ? SPACE_SHARED : has(step, MOD_L) ? SPACE_LOCAL : SPACE_GLOBAL;
    uint32_t inside = 0;
    Row result;
    EACH_LANE {
        inside |= bit_if(resolve_generic(&addresses[lane]) == wanted, lane);
        result[lane] = in_mask(inside, lane) ? UINT32_MAX : 0;
    }
    write_result(step, result);
    write_predicate(step, 0, inside);
}

// A prefetch matters only to timing, and cannot fault.
void run_cache_control(Step *step) {
    if (source(step, 0)->kind != TERM_ADDRESS)
        return;
    WideRow addresses;
    compute_addresses(step, source(step, 0), SPACE_GLOBAL, addresses);
    report_addresses(step, SPACE_GLOBAL, addresses, step->lanes);
}
