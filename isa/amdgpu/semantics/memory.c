// Loads, stores and atomics. They take effect when they issue, and lanes do so in order.
#include "isa/amdgpu/semantics/access.h"
#include "sim/base/bytes.h"
#include "sim/base/sectors.h"

// A word beyond the end of a buffer reads as 0.
void amd_scalar_load(const AmdStep *step) {
    const AmdOperation *operation = step->operation;
    Wave *wave = step->wave;
    unsigned base = operation->sources[0].first;
    uint64_t offset = scalar_value(wave, &operation->sources[1]) + (uint64_t)operation->offsets[0];
    uint64_t address = ((read_scalar_pair(wave, base) & low_bits(48)) + offset) & ~UINT64_C(3);
    uint64_t bytes = operation->form.memory.bytes;
    if (operation->form.memory.route == VIA_SCALAR_BUFFER)
        bytes = min_u64(bytes, wave->scalars[base + 2] - min_u64(wave->scalars[base + 2], offset));
    const uint8_t *from = reach_global_bytes(&step->machine->base, address, bytes);
    if (!from && bytes) {
        refuse_access(&step->machine->base, first_lane(wave), SPACE_GLOBAL, address, bytes, true);
        return;
    }
    if (step->addresses) {
        step->addresses->lanes = exec_of(wave) & wave->threads;
        step->addresses->space = SPACE_CONSTANT;
        step->addresses->strided = true;
        step->addresses->base = address;
        step->addresses->stride = 0;
    }
    if (step->machine->base.access_log && bytes)
        access_log_add(step->machine->base.access_log,
                       (Touch){address, (uint32_t)bytes, (uint8_t)first_lane(wave), SPACE_GLOBAL,
                               TOUCH_READ, false});
    memset(&wave->scalars[operation->result.first], 0, operation->form.memory.bytes);
    if (bytes)
        read_memory(&step->machine->base, &wave->scalars[operation->result.first], from, bytes);
}

// The lanes that may touch this word of their access.
static LaneMask lanes_for_word(const MemoryForm *form, const WaveAccess *access, unsigned word) {
    LaneMask lanes = access->lanes;
    FOR_EACH_BIT(lane, form->route == VIA_BUFFER && word ? lanes : 0)
        lanes &= word < access->words[lane] ? UINT64_MAX : ~bit((unsigned)lane);
    return lanes;
}

INLINED bool may_be_buffered(const Machine *machine, const WaveAccess *access, unsigned bytes) {
    if (!access->global || !machine->store_buffer || !machine->store_buffer->lines.count)
        return false;
    uint64_t first = machine->store_buffer->low - bytes;
    uint64_t length = machine->store_buffer->high - first;
    uint64_t outside = UINT64_MAX;
    EACH_WAVE_LANE {
        uint64_t into = access->places[lane] - first;
        outside &= into | (length - into);
    }
    return !(outside >> 63);
}

// Whether each of `count` lanes is `stride` bytes after the one before.
INLINED bool are_strided(const uint64_t *places, unsigned count, uint64_t stride) {
    uint64_t gaps = 0;
    for (unsigned lane = 0; lane < count; lane++)
        gaps |= (places[lane] - lane * stride) ^ places[0];
    return !gaps;
}

// Neighbouring lanes mostly want neighbouring words, or the same one.
INLINED void gather_words(const WaveAccess *access, unsigned words, WaveRow *restrict rows) {
    enum { GROUP = 16 };
    for (unsigned first = 0; first < WAVE_LANES; first += GROUP) {
        const uint64_t *places = access->places + first;
        bool same = places[0] == places[1] && are_strided(places, GROUP, 0);
        bool adjacent = !same && are_strided(places, GROUP, WORD_BYTES);
        for (size_t word = 0; word < words; word++) {
            uint32_t *values = rows[word] + first;
            const uint8_t *from = place_of(access, first) + word * WORD_BYTES;
            if (adjacent) {
                memcpy(values, from, GROUP * sizeof *values);
            } else if (same) {
                uint32_t value = 0;
                memcpy(&value, from, WORD_BYTES);
                for (unsigned lane = 0; lane < GROUP; lane++)
                    values[lane] = value;
            } else {
                for (unsigned lane = 0; lane < GROUP; lane++)
                    memcpy(&values[lane], place_of(access, first + lane) + word * WORD_BYTES,
                           WORD_BYTES);
            }
        }
    }
}

static void gather_by_lane(const AmdStep *step, const WaveAccess *access, unsigned word,
                           uint32_t *values) {
    const MemoryForm *form = &step->operation->form.memory;
    const Machine *machine = &step->machine->base;
    unsigned bytes = (unsigned)min_u64(form->bytes, WORD_BYTES);
    memset(values, 0, sizeof(WaveRow));
    FOR_EACH_BIT(lane, lanes_for_word(form, access, word)) {
        uint64_t value = read_number(
            machine, place_of(access, (unsigned)lane) + (size_t)word * WORD_BYTES, bytes);
        values[lane] =
            (uint32_t)(form->is_signed ? (uint64_t)sign_extend(value, 8 * bytes) : value);
    }
}

// Each lane's word goes to M0, plus the instruction's offset, plus four times the lane's number.
static void load_into_lds(const AmdStep *step, const uint32_t *values) {
    Machine *machine = &step->machine->base;
    FOR_EACH_BIT(lane, exec_of(step->wave)) {
        uint64_t address = (step->wave->scalars[M0] & 0xffff) +
                           (uint64_t)step->operation->offsets[0] + WORD_BYTES * lane;
        if (!lies_within(address, WORD_BYTES, machine->shared_bytes))
            refuse_access(machine, (unsigned)lane, SPACE_SHARED, address, WORD_BYTES, true);
        else if (machine->access_log)
            machine_touch_store(
                machine,
                (Touch){address, WORD_BYTES, (uint8_t)lane, SPACE_SHARED, TOUCH_WRITE, false},
                step->wave->group->lds + address, &values[lane]);
        else
            memcpy(step->wave->group->lds + address, &values[lane], WORD_BYTES);
    }
    machine->disturbed = true;
}

// Lanes often all read one address.
static void overlay_buffered(const Machine *machine, const WaveAccess *access, size_t offset,
                             uint32_t *row) {
    const uint8_t *last_place = NULL;
    uint32_t last_value = 0;
    FOR_EACH_BIT(lane, access->global) {
        const uint8_t *place = place_of(access, (unsigned)lane) + offset;
        if (place != last_place) {
            last_place = place;
            last_value = row[lane];
            store_buffer_overlay(machine->store_buffer, &last_value, place, WORD_BYTES);
        }
        row[lane] = last_value;
    }
}

VECTORISED static void load(const AmdStep *step, const WaveAccess *access, unsigned part) {
    const MemoryForm *form = &step->operation->form.memory;
    unsigned words = (unsigned)divide_up(form->bytes, WORD_BYTES);
    WaveRow *rows = &step->wave->registers[step->operation->result.first + part * words];
    bool is_plain = form->bytes >= WORD_BYTES && form->route != VIA_BUFFER && !form->to_lds;
    const Machine *machine = &step->machine->base;
    bool is_buffered = is_plain && may_be_buffered(machine, access, form->bytes);
    if (is_plain && !is_buffered && access->lanes == UINT64_MAX) {
        gather_words(access, words, rows);
        return;
    }
    for (unsigned word = 0; word < words; word++) {
        uint32_t *row = rows[word];
        if (is_plain) {
            size_t offset = (size_t)word * WORD_BYTES;
            FOR_EACH_BIT(lane, access->lanes)
                memcpy(&row[lane], place_of(access, (unsigned)lane) + offset, WORD_BYTES);
            if (is_buffered)
                overlay_buffered(machine, access, offset, row);
            continue;
        }
        WaveRow values;
        gather_by_lane(step, access, word, values);
        if (form->to_lds) {
            load_into_lds(step, values);
            return;
        }
        if (form->is_half)
            EACH_WAVE_LANE values[lane] = form->is_high
                                              ? values[lane] << 16 | (row[lane] & 0xffff)
                                              : (values[lane] & 0xffff) | (row[lane] & 0xffff0000);
        write_lanes(row, values, exec_of(step->wave));
    }
}

// Each run of lanes with adjacent words is written at once.
INLINED void store_runs(Machine *machine, const WaveAccess *access, size_t word,
                        const uint32_t *row) {
    LaneMask follows = 0;
    for (unsigned lane = 1; lane < WAVE_LANES; lane++)
        follows |= (LaneMask)(access->places[lane] == access->places[lane - 1] + WORD_BYTES)
                   << lane;
    follows &= access->lanes & access->lanes << 1;
    FOR_EACH_BIT(lane, access->lanes & ~follows) {
        size_t count = 1 + lowest_bit(~(follows >> lane >> 1));
        write_memory(machine, true, place_of(access, (unsigned)lane) + word * WORD_BYTES,
                     &row[lane], count * WORD_BYTES);
    }
}

VECTORISED static void store(const AmdStep *step, const WaveAccess *access, unsigned part) {
    const MemoryForm *form = &step->operation->form.memory;
    Machine *machine = &step->machine->base;
    unsigned bytes = (unsigned)min_u64(form->bytes, WORD_BYTES);
    for (size_t word = 0; word * WORD_BYTES < form->bytes; word++) {
        const uint32_t *row =
            step->wave->registers[step->operation->sources[SOURCE_DATA + part].first + word];
        LaneMask lanes = lanes_for_word(form, access, (unsigned)word);
        bool is_plain = lanes == access->lanes && bytes == WORD_BYTES && machine->disturbed;
        if (is_plain && access->global == lanes && count_bits(lanes) > WAVE_LANES / 4) {
            store_runs(machine, access, word, row);
            continue;
        }
        if (is_plain && !(access->global && machine->store_buffer)) {
            FOR_EACH_BIT(lane, lanes)
                memcpy(place_of(access, (unsigned)lane) + word * WORD_BYTES, &row[lane],
                       WORD_BYTES);
            continue;
        }
        FOR_EACH_BIT(lane, lanes) {
            uint8_t *to = place_of(access, (unsigned)lane) + word * WORD_BYTES;
            uint64_t value = row[lane] >> (form->is_high ? 16 : 0) & low_bits(8 * bytes);
            machine->disturbed = machine->disturbed || load_little_endian(to, bytes) != value;
            write_number(machine, access->global >> lane & 1, to, value, bytes);
        }
    }
}

static uint64_t data_of(const Wave *wave, unsigned row, unsigned words, unsigned lane) {
    return wave->registers[row][lane] |
           (words > 1 ? (uint64_t)wave->registers[row + 1][lane] << 32 : 0);
}

// To compare and swap, LDS takes the expected value and then the new one. The others take one
// operand that holds them in the opposite order.
static void update(const AmdStep *step, const WaveAccess *access) {
    const AmdOperation *operation = step->operation;
    const MemoryForm *form = &operation->form.memory;
    Wave *wave = step->wave;
    unsigned words = form->bytes > WORD_BYTES ? 2 : 1;
    unsigned operand = operation->sources[SOURCE_DATA].first;
    unsigned replacement = operand;
    if (form->atomic.kind == ATOMIC_COMPARE && form->route == VIA_LDS)
        replacement = operation->sources[SOURCE_EXTRA].first;
    else if (form->atomic.kind == ATOMIC_COMPARE)
        operand += words;
    FOR_EACH_BIT(index, exec_of(wave)) {
        unsigned lane = (unsigned)index;
        uint64_t old = 0;
        if (access->lanes & bit(lane)) {
            old = read_number(&step->machine->base, place_of(access, lane), form->bytes);
            uint64_t value = atomic_result(form->atomic, old, data_of(wave, operand, words, lane),
                                           data_of(wave, replacement, words, lane));
            step->machine->base.disturbed |= value != old;
            write_number(&step->machine->base, access->global >> lane & 1, place_of(access, lane),
                         value, form->bytes);
        }
        for (unsigned word = 0; operation->form.action == ACTION_ATOMIC && word < words; word++)
            wave->registers[operation->result.first + word][lane] = (uint32_t)(old >> (32 * word));
    }
}

// Both addresses are worked out first, since a load may overwrite their register.
void amd_memory(const AmdStep *step) {
    const AmdForm *form = &step->operation->form;
    unsigned parts = form->memory.pair_unit ? 2 : 1;
    WaveAccess accesses[2];
    if (!exec_of(step->wave) || !amd_reach(step, 0, &accesses[0]) ||
        (parts > 1 && !amd_reach(step, 1, &accesses[1])))
        return;
    for (unsigned part = 0; part < parts; part++) {
        if (form->action == ACTION_LOAD)
            load(step, &accesses[part], part);
        else if (form->action == ACTION_STORE)
            store(step, &accesses[part], part);
        else
            update(step, &accesses[part]);
    }
}
