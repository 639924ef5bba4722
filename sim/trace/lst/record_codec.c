#include "sim/trace/lst/record_codec.h"

// The byte that starts each record in the flow stream.
enum {
    JUMPS = 1 << 0,
    NEW_ACTIVE = 1 << 1,
    GUARD_EMPTY = 1 << 2,
    GUARD_PARTIAL = 1 << 3,
    HAS_ADDRESSES = 1 << 4,
    HAS_OPERANDS = 1 << 5,
    HAS_PATTERN = 1 << 6,
    HAS_SILENT_LANES = 1 << 7,
};

void record_context_reset(RecordContext *context) {
    context->next_instruction = 0;
    context->history_known = 0;
    context->active = 0;
    context->last_address = 0;
}

static uint64_t predicted_address(const RecordContext *context, uint32_t instruction) {
    unsigned entry = instruction % ADDRESS_HISTORY;
    return context->history_known & bit(entry) ? context->history[entry] : context->last_address;
}

static void remember_address(RecordContext *context, uint32_t instruction, uint64_t address) {
    unsigned entry = instruction % ADDRESS_HISTORY;
    context->history_known |= (uint32_t)bit(entry);
    context->history[entry] = context->last_address = address;
}

static void encode_addresses(RecordContext *context, const Record *record, Bytes *flow,
                             Bytes *data) {
    const Addresses *addresses = &record->addresses;
    uint64_t stride = 0;
    bool strided = find_stride(addresses, &stride);
    uint64_t previous = lane_address(addresses, lowest_bit(addresses->lanes));
    put_byte(flow, (uint8_t)(addresses->space << 1 | strided));
    put_difference(data, previous - predicted_address(context, record->instruction));
    remember_address(context, record->instruction, previous);
    if (strided) {
        put_difference(data, stride);
        return;
    }
    FOR_EACH_BIT(lane, addresses->lanes & (addresses->lanes - 1)) {
        put_difference(data, addresses->of_lane[lane] - previous);
        previous = addresses->of_lane[lane];
    }
}

void encode_record(RecordContext *context, const Record *record, LogSummary log, Bytes *flow,
                   Bytes *data) {
    unsigned flags = (record->instruction != context->next_instruction ? JUMPS : 0) |
                     (record->active != context->active ? NEW_ACTIVE : 0) |
                     (record->addresses.lanes ? HAS_ADDRESSES : 0) |
                     (record->operand_count ? HAS_OPERANDS : 0) | (log.pattern ? HAS_PATTERN : 0) |
                     (log.silent ? HAS_SILENT_LANES : 0);
    if (record->guard != record->active)
        flags |= record->guard ? GUARD_PARTIAL : GUARD_EMPTY;
    put_byte(flow, (uint8_t)flags);
    if (flags & JUMPS)
        put_difference(flow, (uint64_t)record->instruction - context->next_instruction);
    if (flags & NEW_ACTIVE)
        put_number(flow, record->active);
    if (flags & GUARD_PARTIAL)
        put_number(flow, record->guard);
    if (flags & HAS_ADDRESSES)
        encode_addresses(context, record, flow, data);
    if (flags & HAS_OPERANDS) {
        put_number(flow, record->operand_count);
        for (unsigned i = 0; i < record->operand_count; i++)
            put_number(data, record->operands[i]);
    }
    if (flags & HAS_PATTERN)
        put_number(flow, log.pattern);
    if (flags & HAS_SILENT_LANES)
        put_number(flow, record->guard & ~log.silent);
    context->next_instruction = record->instruction + 1;
    context->active = record->active;
}

void decode_path(RecordDecoder *decoder, Path *path) {
    RecordContext *context = &decoder->context;
    uint8_t flags = decoder->flags = get_byte(&decoder->flow);
    if (flags & JUMPS)
        context->next_instruction += (uint32_t)get_difference(&decoder->flow);
    if (flags & NEW_ACTIVE)
        context->active = get_number(&decoder->flow);
    *path = (Path){.instruction = context->next_instruction++, .active = context->active};
}

static void decode_addresses(RecordDecoder *decoder, Record *record) {
    Addresses *addresses = &record->addresses;
    uint8_t form = get_byte(&decoder->flow);
    unsigned space = form >> 1;
    if (!record->guard || space == SPACE_NONE || space >= SPACE_GENERIC) {
        decoder->flow.bad = true;
        return;
    }
    addresses->lanes = record->guard;
    addresses->space = (Space)space;
    addresses->strided = form & 1;
    addresses->base =
        predicted_address(&decoder->context, record->instruction) + get_difference(&decoder->data);
    remember_address(&decoder->context, record->instruction, addresses->base);
    if (addresses->strided) {
        addresses->stride = get_difference(&decoder->data);
        return;
    }
    uint64_t address = addresses->of_lane[lowest_bit(record->guard)] = addresses->base;
    FOR_EACH_BIT(lane, record->guard & (record->guard - 1))
        addresses->of_lane[lane] = address += get_difference(&decoder->data);
}

void decode_rest(RecordDecoder *decoder, Record *record) {
    uint8_t flags = decoder->flags;
    record->instruction = decoder->context.next_instruction - 1;
    record->active = decoder->context.active;
    record->guard = flags & GUARD_EMPTY ? 0 : record->active;
    record->addresses.lanes = 0;
    record->operand_count = 0;
    if (flags & GUARD_PARTIAL)
        record->guard &= get_number(&decoder->flow);
    if (flags & HAS_ADDRESSES)
        decode_addresses(decoder, record);
    if (flags & HAS_OPERANDS) {
        record->operand_count = (unsigned)get_at_most(&decoder->flow, MAX_RECORD_OPERANDS);
        for (unsigned i = 0; i < record->operand_count; i++)
            record->operands[i] = get_number(&decoder->data);
    }
    decoder->log.pattern =
        flags & HAS_PATTERN ? (uint32_t)get_at_most(&decoder->flow, UINT32_MAX) : 0;
    decoder->log.silent =
        flags & HAS_SILENT_LANES ? record->guard & ~get_number(&decoder->flow) : 0;
}
