#include "sim/trace/lst/log_codec.h"

#include <xxhash.h>

// No copy is larger than shared memory can be. The bounds keep a damaged record's cost finite.
enum { LARGEST_TOUCH = 1 << 18, MOST_ROWS = 1 << 14, MOST_PATTERN_BYTES = 1 << 26 };

static void imply_box(const Record *record, AccessLog *log) {
    BulkKind kind = record_copy_kind(record);
    uint64_t bytes = min_u64(record_operand(record, OPERAND_ROW_BYTES), LARGEST_TOUCH);
    uint64_t counts[BOX_AXES];
    uint64_t rows = bytes && kind <= BULK_REDUCE;
    for (unsigned axis = 0, at = OPERAND_BOX_AXES; axis < BOX_AXES; axis++, at += 2) {
        counts[axis] =
            at + 1 < record->operand_count ? min_u64(record->operands[at], MOST_ROWS) : 1;
        rows = min_u64(rows * counts[axis], LARGEST_TOUCH / max_u64(bytes, 16));
    }
    for (uint64_t row = 0; row < rows; row++) {
        uint64_t address = record_operand(record, OPERAND_BOX_ADDRESS);
        for (uint64_t axis = 0, left = row; axis < BOX_AXES; left /= counts[axis++])
            address += left % counts[axis] *
                       record_operand(record, OPERAND_BOX_AXES + 2 * (unsigned)axis + 1);
        access_log_add(log, (Touch){address, (uint32_t)bytes, (uint8_t)lowest_bit(record->guard),
                                    SPACE_GLOBAL,
                                    kind == BULK_LOAD    ? TOUCH_READ
                                    : kind == BULK_STORE ? TOUCH_WRITE
                                                         : TOUCH_UPDATE,
                                    false});
    }
}

// Textures and prefetches have addresses only for timing.
static void imply_log(const Instruction *instruction, const Record *record, AccessLog *log) {
    const Addresses *addresses = &record->addresses;
    Action action = instruction->action;
    if (action == ACTION_BULK_COPY && record->guard)
        imply_box(record, log);
    bool reads = action == ACTION_LOAD || action == ACTION_ASYNC_COPY;
    bool updates = action == ACTION_ATOMIC || action == ACTION_REDUCE;
    if (!addresses->lanes || addresses->space > SPACE_LOCAL || instruction->through_texture_unit ||
        !(reads || updates || action == ACTION_STORE) || starts_with(instruction->opcode, "CCTL"))
        return;
    FOR_EACH_BIT(lane, addresses->lanes & low_bits(instruction->address_lanes))
        access_log_add(log,
                       (Touch){lane_address(addresses, (unsigned)lane), instruction->access_bytes,
                               (uint8_t)lane, (uint8_t)addresses->space,
                               reads     ? TOUCH_READ
                               : updates ? TOUCH_UPDATE
                                         : TOUCH_WRITE,
                               false});
}

// Adds a number for each lane that is the same however its bytes of global memory are divided.
static void sum_global(const Touches *touches, uint64_t sign, uint64_t *sums) {
    ARRAY_FOR_EACH(const Touch, touch, touches) {
        if (touch->space == SPACE_GLOBAL)
            sums[touch->lane] += sign * touch->bytes * (2 * touch->address + touch->bytes);
    }
}

static LaneMask idle_lanes(const Touches *implied, const Touches *real) {
    uint64_t sums[MAX_LANES] = {0};
    sum_global(implied, 1, sums);
    sum_global(real, UINT64_MAX, sums);
    LaneMask idle = 0;
    ARRAY_FOR_EACH(const Touch, touch, implied)
        idle |= touch->space == SPACE_GLOBAL && sums[touch->lane] ? bit(touch->lane) : 0;
    return idle;
}

static bool agree_on_chip(const Touches *implied, const Touches *real) {
    size_t matched = 0;
    bool implies_any = implied->count && implied->items[0].space != SPACE_GLOBAL;
    ARRAY_FOR_EACH(const Touch, touch, real) {
        if (touch->space == SPACE_GLOBAL)
            continue;
        if (!implies_any || matched == implied->count)
            return false;
        const Touch *twin = &implied->items[matched++];
        if (twin->address != touch->address || twin->bytes != touch->bytes ||
            twin->lane != touch->lane || twin->space != touch->space)
            return false;
    }
    return !implies_any || matched == implied->count;
}

static void encode_pattern(LaneMask idle, const Touches *touches, Bytes *bytes) {
    uint64_t previous = 0;
    put_number(bytes, idle);
    ARRAY_FOR_EACH(const Touch, touch, touches) {
        if (touch->space == SPACE_GLOBAL)
            continue;
        put_byte(bytes, (uint8_t)(touch->space << 2 | touch->kind));
        put_byte(bytes, touch->lane);
        put_number(bytes, touch->bytes);
        put_difference(bytes, touch->address - previous);
        previous = touch->address;
    }
    put_byte(bytes, 0);
}

static uint32_t number_pattern(PatternWriter *writer, const Bytes *pattern) {
    uint64_t hash = XXH3_64bits(pattern->items, pattern->count);
    uintptr_t number = (uintptr_t)address_table_get(&writer->numbers, hash);
    writer->is_full |= !number && writer->blob.count > MOST_PATTERN_BYTES;
    if (number || writer->is_full)
        return (uint32_t)number;
    put_bytes(&writer->blob, pattern->items, pattern->count);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the table holds pointers
    address_table_put(&writer->numbers, hash, (void *)(uintptr_t)++writer->count);
    return writer->count;
}

// This is quick to tell of most instructions: they touch nothing, or each lane loads once.
static bool is_implied(const Instruction *instruction, const Record *record, const AccessLog *log) {
    const Touches *touches = &log->touches;
    if (!touches->count)
        return !record->addresses.lanes && !record->operand_count;
    return instruction->action == ACTION_LOAD && instruction->space != SPACE_GENERIC &&
           instruction->access_bytes <= 4 &&
           touches->count == count_bits(record->addresses.lanes) && instruction->passes == 1;
}

LogSummary summarise_log(PatternWriter *writer, const Instruction *instruction,
                         const Record *record, const AccessLog *log) {
    LogSummary summary = {0};
    if (is_implied(instruction, record, log))
        return summary;
    access_log_clear(&writer->implied);
    imply_log(instruction, record, &writer->implied);
    const Touches *implied = &writer->implied.touches;
    if (!implied->count && !log->touches.count)
        return summary;
    LaneMask changed = 0;
    ARRAY_FOR_EACH(const Touch, touch, &log->touches) {
        if (touch->kind == TOUCH_WRITE)
            *(touch->is_silent ? &summary.silent : &changed) |= bit(touch->lane);
    }
    summary.silent &= ~changed;
    LaneMask idle = idle_lanes(implied, &log->touches);
    if (!idle && agree_on_chip(implied, &log->touches))
        return summary;
    writer->scratch.count = 0;
    encode_pattern(idle, &log->touches, &writer->scratch);
    summary.pattern = number_pattern(writer, &writer->scratch);
    return summary;
}

void pattern_writer_free(PatternWriter *writer) {
    bytes_free(&writer->blob);
    bytes_free(&writer->scratch);
    address_table_free(&writer->numbers);
    access_log_free(&writer->implied);
}

bool decode_patterns(const Bytes *blob, unsigned lanes, Patterns *patterns) {
    ByteReader reader = read_bytes(blob);
    while (reader.left && !reader.bad) {
        Pattern pattern = {.idle = get_number(&reader), .first = patterns->touches.count};
        Touch touch = {0};
        for (uint8_t form = 0; (form = get_byte(&reader)); pattern.count++) {
            touch.space = form >> 2;
            touch.kind = form & 3;
            touch.lane = get_byte(&reader);
            touch.bytes = (uint32_t)get_at_most(&reader, LARGEST_TOUCH);
            touch.address += get_difference(&reader);
            reader.bad |= touch.kind > TOUCH_UPDATE || touch.lane >= lanes ||
                          touch.address > UINT32_MAX ||
                          (touch.space != SPACE_SHARED && touch.space != SPACE_LOCAL &&
                           touch.space != SPACE_TENSOR && touch.space != SPACE_LANES);
            ARRAY_PUSH(&patterns->touches, touch);
        }
        ARRAY_PUSH(&patterns->patterns, pattern);
    }
    return !reader.bad;
}

void patterns_free(Patterns *patterns) {
    free(patterns->patterns.items);
    free(patterns->touches.items);
}

void restore_log(const Patterns *patterns, const Instruction *instruction, const Record *record,
                 LogSummary summary, AccessLog *log) {
    Touches *touches = &log->touches;
    imply_log(instruction, record, log);
    if (summary.pattern) {
        const Pattern *pattern = &patterns->patterns.items[summary.pattern - 1];
        size_t kept = 0;
        ARRAY_FOR_EACH(const Touch, touch, touches) {
            if (touch->space == SPACE_GLOBAL && !(pattern->idle >> touch->lane & 1))
                touches->items[kept++] = *touch;
        }
        touches->count = kept;
        for (size_t i = 0; i < pattern->count; i++)
            ARRAY_PUSH(touches, patterns->touches.items[pattern->first + i]);
    }
    ARRAY_FOR_EACH(Touch, touch, touches)
        touch->is_silent = touch->kind == TOUCH_WRITE && summary.silent >> touch->lane & 1;
}
