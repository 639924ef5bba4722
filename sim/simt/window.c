#include "sim/simt/window.h"

#include <string.h>

enum { FEWEST_DROPPED = 16 };

static KeptRecord *record_at(const Window *window, uint64_t position) {
    return &window->records.items[position - window->first_record];
}

static uint64_t end_of(const Window *window) {
    return window->first_record + window->records.count;
}

static Flow flow_at(const Window *window, uint64_t position) {
    return window->graph->nodes[record_at(window, position)->node].flow;
}

static void place(Window *window, LaneMask lanes, uint64_t position, LanePlaces *places) {
    window->placed |= lanes;
    FOR_EACH_BIT(lane, lanes) {
        window->next[lane] = position;
        places->next[lane] = record_at(window, position)->node;
    }
}

static void keep(Window *window, const Record *record) {
    const Addresses *addresses = &record->addresses;
    bool strided = addresses->lanes && addresses->strided;
    ARRAY_PUSH(&window->records,
               (KeptRecord){record->instruction, (uint32_t)record->active, (uint32_t)record->guard,
                            (uint32_t)addresses->lanes, (uint32_t)record->active,
                            (uint8_t)record->operand_count,
                            (uint8_t)(addresses->lanes ? addresses->space : SPACE_NONE), strided,
                            window->first_data + window->data.count});
    for (unsigned i = 0; i < record->operand_count; i++)
        ARRAY_PUSH(&window->data, record->operands[i]);
    if (strided) {
        ARRAY_PUSH(&window->data, addresses->base);
        ARRAY_PUSH(&window->data, addresses->stride);
    }
    FOR_EACH_BIT(lane, strided ? 0 : addresses->lanes)
        ARRAY_PUSH(&window->data, addresses->of_lane[lane]);
}

// A capture may show lanes as exiting that a second predicate keeps, so they can come back.
static void read_ahead(Window *window, LanePlaces *places) {
    Path path;
    Record record;
    while (!window->ended &&
           (!window->placed || (places->live & ~window->placed & ~window->exited))) {
        window->ended = !window->ops->peek(window->warp, &path);
        if (window->ended)
            break;
        window->ops->issue(window->warp, 0, &record);
        if (!record.active)
            continue;
        keep(window, &record);
        window->exited &= ~record.active;
        place(window, record.active & ~window->placed, end_of(window) - 1, places);
    }
}

static void drop_finished(Window *window) {
    while (window->oldest < end_of(window) && !record_at(window, window->oldest)->left)
        window->oldest++;
    window->oldest_ordered = max_u64(window->oldest_ordered, window->oldest);
    size_t count = window->oldest - window->first_record;
    if (count < FEWEST_DROPPED || 2 * count < window->records.count)
        return;
    size_t words = count < window->records.count
                       ? window->records.items[count].data - window->first_data
                       : window->data.count;
    memmove(window->records.items, window->records.items + count,
            (window->records.count -= count) * sizeof(KeptRecord));
    if (words)
        memmove(window->data.items, window->data.items + words,
                (window->data.count -= words) * sizeof(uint64_t));
    window->first_record += count;
    window->first_data += words;
}

static bool keeps_order(Flow flow) {
    return flow.ordered || flow.kind == FLOW_SYNC;
}

static LaneMask lanes_with_record(const Window *window, LaneMask among, uint64_t position) {
    LaneMask lanes = 0;
    FOR_EACH_BIT(lane, among & record_at(window, position)->left)
        lanes |= (LaneMask)(window->next[lane] == position) << lane;
    return lanes;
}

void window_locate(Window *window, LanePlaces *places) {
    read_ahead(window, places);
    while (window->oldest_ordered < end_of(window) &&
           !(record_at(window, window->oldest_ordered)->left &&
             keeps_order(flow_at(window, window->oldest_ordered))))
        window->oldest_ordered++;
    places->live = window->placed;
    places->held = 0;
    for (LaneMask left = window->placed, lanes = 0; left; left &= ~lanes) {
        uint64_t position = window->next[lowest_bit(left)];
        Flow flow = flow_at(window, position);
        lanes = lanes_with_record(window, left, position);
        if (position > window->oldest_ordered)
            places->held |= flow.ordered ? lanes : lanes & window->synced;
        if (flow.collective &&
            (lanes != record_at(window, position)->left || (lanes & places->held)))
            places->held |= lanes;
    }
}

static void restore(const Window *window, const KeptRecord *kept, LaneMask lanes, Record *record) {
    record->instruction = kept->node;
    record->active = lanes;
    record->guard = kept->guard & lanes;
    record->operand_count = kept->operand_count;
    Addresses *addresses = &record->addresses;
    addresses->lanes = kept->addressed & lanes;
    addresses->space = kept->space;
    addresses->strided = kept->strided;
    if (!kept->operand_count && !addresses->lanes)
        return;
    const uint64_t *data = window->data.items + (kept->data - window->first_data);
    memcpy(record->operands, data, kept->operand_count * sizeof *data);
    data += kept->operand_count;
    if (kept->strided && addresses->lanes) {
        addresses->base =
            data[0] + (lowest_bit(addresses->lanes) - lowest_bit(kept->addressed)) * data[1];
        addresses->stride = data[1];
    }
    FOR_EACH_BIT(lane, kept->strided ? 0 : kept->addressed)
        addresses->of_lane[lane] = *data++;
}

void window_issue(Window *window, LaneMask lanes, LanePlaces *places, Record *record) {
    uint64_t position = window->next[lowest_bit(lanes)];
    FlowKind kind = flow_at(window, position).kind;
    lanes = lanes_with_record(window, lanes, position);
    restore(window, record_at(window, position), lanes, record);
    record_at(window, position)->left &= (uint32_t)~lanes;
    window->synced = kind == FLOW_SYNC ? window->synced | lanes : window->synced & ~lanes;
    window->exited |= kind == FLOW_EXIT || kind == FLOW_TRAP ? record->guard : 0;
    window->placed &= ~lanes;
    while ((lanes &= ~window->placed) && ++position < end_of(window))
        place(window, lanes & record_at(window, position)->left, position, places);
    drop_finished(window);
}

LaneMask window_company(const Window *window, unsigned lane) {
    return record_at(window, window->next[lane])->left;
}

void window_free(Window *window) {
    free(window->records.items);
    free(window->data.items);
}
