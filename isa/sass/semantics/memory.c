// Loads, stores and copies.
#include "isa/sass/semantics/image_table.h"
#include "isa/sass/semantics/touches.h"
#include "sim/base/bytes.h"

static uint32_t extend_small(const Step *step, uint32_t value) {
    NumberType type = step->operation->types[0];
    return type.kind == 'S' ? (uint32_t)sign_extend(value, type.bits) : value;
}

// An access of eight words has them in two groups of registers.
enum { MAX_ACCESS_WORDS = 8, GROUP_WORDS = 4 };

// It may end with a mask of the words that it moves. Each group then has only those, packed.
INLINED unsigned chosen_words(const Step *step, unsigned words, unsigned position) {
    bool has_mask = words == MAX_ACCESS_WORDS && step->operation->source_count > position;
    return (unsigned)(has_mask ? source(step, position)->value : low_bits(words));
}

INLINED unsigned place_in_group(unsigned chosen, unsigned word) {
    return count_bits((chosen & low_bits(word)) >> (word / GROUP_WORDS * GROUP_WORDS));
}

INLINED bool may_be_buffered(const Step *step, const Reached *reached) {
    const Machine *machine = step->machine;
    return reached->is_global &&
           store_buffer_may_cover(machine->store_buffer,
                                  machine->valid.start + machine->valid.offset,
                                  machine->valid.bytes);
}

// Each lane's `size` bytes start `pitch` after the last one's.
static void overlay_buffered(const Step *step, const Reached *reached, void *gathered, size_t size,
                             size_t pitch) {
    const StoreBuffer *buffer = step->machine->store_buffer;
    if (reached->adjacent && size == pitch) {
        store_buffer_overlay(buffer, gathered, reached->origin + reached->offsets[0],
                             SASS_LANES * size);
        return;
    }
    FOR_EACH_BIT(lane, reached->lanes)
        store_buffer_overlay(buffer, (uint8_t *)gathered + lane * pitch,
                             reached->origin + reached->offsets[lane], size);
}

// `words` must be a constant, which lets the compiler turn the lanes round in vectors.
INLINED void load_words(const Step *step, const Reached *reached, unsigned words) {
    uint32_t gathered[SASS_LANES * MAX_ACCESS_WORDS];
    if (reached->adjacent)
        copy_lanes(gathered, reached->origin + reached->offsets[0], words * sizeof(Row));
    else
        EACH_LANE memcpy(&gathered[lane * words], reached->origin + reached->offsets[lane],
                         4 * words);
    if (may_be_buffered(step, reached))
        overlay_buffered(step, reached, gathered, 4 * words, 4 * words);
    if (words == 1) {
        write_lanes(step, 0, gathered, reached->lanes);
        return;
    }
    Row rows[MAX_ACCESS_WORDS];
    EACH_LANE {
        for (unsigned word = 0; word < words; word++)
            // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): `words` is never 0
            rows[word][lane] = gathered[lane * words + word];
    }
    unsigned chosen = chosen_words(step, words, 2);
    for (unsigned word = 0; word < words; word++) {
        const Term *group = word < GROUP_WORDS ? &step->operation->result : source(step, 1);
        if (chosen & bit(word))
            write_lanes_of(step, group, place_in_group(chosen, word), rows[word], reached->lanes);
    }
}

INLINED void load_small(const Step *step, const Reached *reached, unsigned size) {
    Row values;
    EACH_LANE values[lane] =
        (uint32_t)load_little_endian(reached->origin + reached->offsets[lane], size);
    if (may_be_buffered(step, reached))
        overlay_buffered(step, reached, values, size, sizeof *values);
    unsigned unused = 32 - 8 * size;
    if (step->operation->types[0].kind == 'S')
        EACH_LANE values[lane] = (uint32_t)((int32_t)(values[lane] << unused) >> unused);
    write_lanes(step, 0, values, reached->lanes);
}

static void touch_loaded(const Step *step, const LaneAddresses *addresses, unsigned size) {
    if (size < 4 * MAX_ACCESS_WORDS) {
        touch_lanes(step, addresses, step->lanes, size, TOUCH_READ);
        return;
    }
    FOR_EACH_BIT(lane, step->lanes) {
        FOR_EACH_BIT(word, chosen_words(step, MAX_ACCESS_WORDS, 2)) {
            Touch touch = touch_of_lane(step, addresses, (unsigned)lane, 4, TOUCH_READ);
            touch.address += 4 * word;
            access_log_add(step->machine->access_log, touch);
        }
    }
}

VECTORISED void run_load(Step *step) {
    unsigned size = step->operation->access_bytes;
    LaneAddresses addresses;
    Reached reached;
    take_addresses(step, &addresses);
    if (addresses.space == SPACE_GLOBAL &&
        is_in_image_table(addresses.high[lowest_bit(step->lanes)])) {
        load_from_image_table(step, &addresses);
        return;
    }
    if (logs_accesses(step))
        touch_loaded(step, &addresses, size);
    for (uint32_t left = step->lanes; left && reach_some(step, &addresses, left, size, &reached);
         left &= ~reached.lanes) {
        if (size == 4)
            load_words(step, &reached, 1);
        else if (size == 8)
            load_words(step, &reached, 2);
        else if (size == 16)
            load_words(step, &reached, 4);
        else if (size == 32)
            load_words(step, &reached, 8);
        else if (size == 2)
            load_small(step, &reached, 2);
        else
            load_small(step, &reached, 1);
    }
}

static void note_changes(const Step *step, const Reached *reached, const uint32_t *values,
                         size_t size, size_t pitch) {
    FOR_EACH_BIT(lane, reached->lanes)
        step->machine->disturbed |=
            memcmp(reached->origin + reached->offsets[lane], &values[lane * pitch], size) != 0;
}

// `size` must be a constant.
INLINED void store_lanes(const Step *step, const Reached *reached, unsigned size) {
    const Machine *machine = step->machine;
    unsigned words = (size + 3) / 4;
    uint32_t values[SASS_LANES * MAX_ACCESS_WORDS];
    Row rows[MAX_ACCESS_WORDS];
    for (unsigned word = 0; word < words; word++)
        read_word(step, source(step, 1 + word / GROUP_WORDS), word % GROUP_WORDS,
                  words == 1 ? values : rows[word]);
    for (unsigned lane = 0; words > 1 && lane < SASS_LANES; lane++) {
        for (unsigned word = 0; word < words; word++)
            values[lane * words + word] = rows[word][lane];
    }
    if (!machine->disturbed)
        note_changes(step, reached, values, size, words);
    bool is_buffered = reached->is_global && machine->store_buffer;
    uint8_t *first = reached->origin + reached->offsets[0];
    if (reached->adjacent && size >= 4 && is_buffered) {
        store_buffer_write(machine->store_buffer, first, values, SASS_LANES * size);
    } else if (reached->adjacent && size >= 4) {
        copy_lanes(first, values, SASS_LANES * size);
    } else {
        FOR_EACH_BIT(lane, reached->lanes)
            write_memory(machine, is_buffered, reached->origin + reached->offsets[lane],
                         &values[lane * words], size);
    }
}

static void store_some_words(const Step *step, const Reached *reached, unsigned chosen) {
    Machine *machine = step->machine;
    FOR_EACH_BIT(word, chosen) {
        Row values;
        read_word(step, source(step, 1 + (unsigned)word / GROUP_WORDS),
                  place_in_group(chosen, (unsigned)word), values);
        FOR_EACH_BIT(lane, reached->lanes) {
            uint8_t *place = reached->origin + reached->offsets[lane] + 4 * word;
            machine->disturbed |= memcmp(place, &values[lane], 4) != 0;
            write_memory(machine, reached->is_global && machine->store_buffer, place, &values[lane],
                         4);
        }
    }
}

static void touch_stored(const Step *step, const LaneAddresses *addresses, const Reached *reached,
                         unsigned size) {
    unsigned words = (size + 3) / 4;
    unsigned chosen = chosen_words(step, words, 3);
    bool is_whole = chosen == low_bits(words);
    Row rows[MAX_ACCESS_WORDS] = {{0}};
    FOR_EACH_BIT(word, chosen)
        read_word(step, source(step, 1 + (unsigned)word / GROUP_WORDS),
                  place_in_group(chosen, (unsigned)word), rows[word]);
    FOR_EACH_BIT(lane, reached->lanes) {
        uint32_t values[MAX_ACCESS_WORDS];
        for (unsigned word = 0; word < MAX_ACCESS_WORDS; word++)
            values[word] = rows[word][lane];
        FOR_EACH_BIT(word, is_whole ? 1 : chosen) {
            Touch touch =
                touch_of_lane(step, addresses, (unsigned)lane, is_whole ? size : 4, TOUCH_WRITE);
            touch.address += 4 * word;
            machine_touch_store(step->machine, touch,
                                reached->origin + reached->offsets[lane] + 4 * word, values + word);
        }
    }
}

VECTORISED void run_store(Step *step) {
    unsigned size = step->operation->access_bytes;
    LaneAddresses addresses;
    Reached reached;
    take_addresses(step, &addresses);
    for (uint32_t left = step->lanes; left && reach_some(step, &addresses, left, size, &reached);
         left &= ~reached.lanes) {
        if (logs_accesses(step))
            touch_stored(step, &addresses, &reached, size);
        else if (size == 4)
            store_lanes(step, &reached, 4);
        else if (size == 8)
            store_lanes(step, &reached, 8);
        else if (size == 16)
            store_lanes(step, &reached, 16);
        else if (size == 32 && step->operation->source_count > 3)
            store_some_words(step, &reached, chosen_words(step, MAX_ACCESS_WORDS, 3));
        else if (size == 32)
            store_lanes(step, &reached, 32);
        else if (size == 2)
            store_lanes(step, &reached, 2);
        else
            store_lanes(step, &reached, 1);
    }
}

// Its last operand counts pieces of eight bytes. Timing sees a store of the first.
void run_fill_shared(Step *step) {
    LaneAddresses addresses;
    take_addresses(step, &addresses);
    uint64_t size = step->operation->access_bytes;
    uint64_t bytes = size * read_scalar(step, 2);
    uint8_t *to =
        bytes ? reach_bytes(step, SPACE_SHARED, addresses.low[0], bytes, (unsigned)size) : NULL;
    if (to)
        memset(to, 0, bytes);
    touch_bytes(step, SPACE_SHARED, addresses.low[0], bytes, TOUCH_WRITE);
    step->machine->disturbed = true;
}

VECTORISED static void load_indexed_constant(const Step *step) {
    const Term *term = source(step, 0);
    unsigned size = step->operation->access_bytes;
    LaneAddresses addresses;
    compute_addresses(step, term, SPACE_CONSTANT, &addresses);
    EACH_LANE addresses.low[lane] = (uint32_t)term->bank << 16 | addresses.low[lane] % BANK_BYTES;
    report_addresses(step, &addresses, step->lanes);
    for (unsigned word = 0; 4 * word < size; word++) {
        Row values;
        EACH_LANE {
            uint64_t offset = addresses.low[lane] + 4 * word;
            uint32_t value =
                constant_word(step->machine, term->bank, offset - offset % 4) >> (8 * (offset % 4));
            values[lane] =
                size < 4 ? extend_small(step, value & (uint32_t)low_bits(8 * size)) : value;
        }
        write_word(step, word, values);
    }
}

VECTORISED void run_load_constant(Step *step) {
    const Term *term = source(step, 0);
    unsigned size = step->operation->access_bytes;
    if (term->reg != ZERO_REGISTER || size < 4) {
        load_indexed_constant(step);
        return;
    }
    uint64_t offset = (term->value + uniform_word(step->warp, term->uniform, 0)) % BANK_BYTES;
    for (unsigned word = 0; 4 * word < size; word++)
        write_scalar(step, word, constant_word(step->machine, term->bank, offset + 4 * word));
    Addresses *report = step->addresses;
    if (report) {
        report->lanes = step->lanes;
        report->space = SPACE_CONSTANT;
        report->strided = true;
        report->base = (uint64_t)term->bank << 16 | offset;
        report->stride = 0;
    }
}

// The copy is done at once: a correct program cannot tell. Bytes that are not read become zero:
// all of them if the predicate is false, and with .ZFILL as many as the address's low bits say.
void run_copy_to_shared(Step *step) {
    unsigned size = step->operation->access_bytes;
    LaneAddresses shared;
    LaneAddresses addresses;
    uint8_t *targets[SASS_LANES];
    uint8_t *sources[SASS_LANES];
    compute_addresses(step, source(step, 0), SPACE_SHARED, &shared);
    if (!reach_each(step, &shared, step->lanes, size, targets))
        return;
    compute_addresses(step, source(step, 1), SPACE_GLOBAL, &addresses);
    Row unread;
    EACH_LANE {
        unread[lane] = has(step, MOD_ZFILL) ? addresses.low[lane] & (size - 1) : 0;
        addresses.low[lane] -= unread[lane];
    }
    uint32_t reading = step->lanes & read_condition(step, 0, UINT32_MAX);
    if (!reach_each(step, &addresses, reading, size, sources))
        return;
    if (reading)
        report_addresses(step, &addresses, reading);
    step->machine->disturbed = true;
    FOR_EACH_BIT(lane, logs_accesses(step) ? step->lanes : 0) {
        uint8_t value[4 * GROUP_WORDS] = {0};
        if (reading & bit((unsigned)lane)) {
            read_memory(step->machine, value, sources[lane], size - unread[lane]);
            touch_lanes(step, &addresses, lane_bits[lane], size - unread[lane], TOUCH_READ);
        }
        machine_touch_store(step->machine,
                            touch_of_lane(step, &shared, (unsigned)lane, size, TOUCH_WRITE),
                            targets[lane], value);
    }
    FOR_EACH_BIT(lane, step->lanes)
        memset(targets[lane], 0, size);
    FOR_EACH_BIT(lane, reading)
        read_memory(step->machine, targets[lane], sources[lane], size - unread[lane]);
}

void run_wait_for_copies(Step *step) {
    // Copy groups are counted on the first of the compiler's barriers.
    bool for_copies = source(step, 0)->value == 0;
    step->operands[0] = for_copies ? source(step, 1)->value : UINT32_MAX;
    step->operand_count = 1;
}

// .S asks for the block's own shared memory, and .D for that of any block of its cluster.
void run_query_space(Step *step) {
    LaneAddresses addresses;
    compute_addresses(step, source(step, 0), SPACE_GENERIC, &addresses);
    Space wanted = has(step, MOD_S) || has(step, MOD_D) ? SPACE_SHARED
                   : has(step, MOD_L)                   ? SPACE_LOCAL
                                                        : SPACE_GLOBAL;
    uint32_t inside = 0;
    Row result;
    EACH_LANE {
        uint64_t address = address_of_lane(&addresses, lane);
        Space space = resolve_generic(step->warp, &address);
        inside |= bit_if(space == wanted && !(has(step, MOD_S) && address >> RANK_SHIFT), lane);
        result[lane] = in_mask(inside, lane) ? UINT32_MAX : 0;
    }
    write_result(step, result);
    write_predicate(step, 0, inside);
}

// A prefetch matters only to timing, and cannot fault.
void run_cache_control(Step *step) {
    Space space = step->operation->space;
    if (source(step, 0)->kind != TERM_ADDRESS || space == SPACE_NONE)
        return;
    LaneAddresses addresses;
    compute_addresses(step, source(step, 0), space == SPACE_LOCAL ? space : SPACE_GLOBAL,
                      &addresses);
    report_addresses(step, &addresses, step->lanes);
}
