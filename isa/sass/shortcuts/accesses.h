// The shortcuts that load and store whole words. Each returns false, having changed nothing, unless
// all its lanes are aligned and in one piece of memory.
#pragma once

#include "isa/sass/shortcuts/arithmetic.h"

// Where the lanes are.
typedef struct {
    _Alignas(HOST_LINE_BYTES) Row offsets; // from `origin`
    uint8_t *origin;
    uint64_t address; // of that, in its space
    uint32_t room;    // the highest offset at which an access fits
    uint32_t first;   // the first lane's offset
} Targets;

enum { FARTHEST_TARGET = 1 << 30 }; // from the first lane's, in bytes

INLINED unsigned bytes_accessed(Go go) {
    return WORD_BYTES * go.shortcut->variant;
}

INLINED bool all_fit(Go go, const Targets *targets) {
    uint32_t fit = 0;
    EACH_CHUNK {
        Chunk offsets = chunk_at(targets->offsets, at);
        fit |= (lanes_equal(offsets & (bytes_accessed(go) - 1), chunk_of(0)) &
                ~lanes_below(chunk_of(targets->room), offsets))
               << at;
    }
    return !(go.lanes & ~fit);
}

INLINED bool find_shared(Go go, const Machine *machine, Targets *targets) {
    const uint32_t *base = go.registers + go.shortcut->a;
    // An address below the kernel's own memory wraps round, to an offset that does not fit.
    uint32_t offset = b_number(go) - machine->shared_start;
    uint32_t bytes = machine->shared_bytes - machine->shared_start;
    EACH_CHUNK put_chunk(targets->offsets, at,
                         ((chunk_at(base, at) << go.shortcut->shift) + offset) & (WINDOW_BYTES - 1),
                         UINT32_MAX);
    targets->first =
        ((base[lowest_bit(go.lanes)] << go.shortcut->shift) + offset) & (WINDOW_BYTES - 1);
    targets->origin = go.warp->block->shared + machine->shared_start;
    targets->address = machine->shared_start;
    targets->room = bytes - bytes_accessed(go);
    return bytes >= bytes_accessed(go) && all_fit(go, targets);
}

INLINED bool find_global(Go go, Machine *machine, Targets *targets) {
    const uint32_t *low = go.registers + go.shortcut->a;
    const uint32_t *high = low + SASS_LANES;
    unsigned lead = lowest_bit(go.lanes);
    unsigned size = bytes_accessed(go);
    uint64_t address = ((uint64_t)high[lead] << 32 | low[lead]) +
                       ((uint64_t)go.shortcut->c_number << 32 | go.shortcut->b_number);
    uint8_t *bytes = reach_global_bytes(machine, address, size);
    if (!bytes || (address & (size - 1)))
        return false;
    // The piece stops where the registers' low word would wrap round.
    uint64_t before = min_u64(min_u64(address - machine->valid.start, low[lead]), FARTHEST_TARGET);
    uint64_t after = min_u64(machine->valid.start + machine->valid.bytes - size - address,
                             min_u64(~low[lead], FARTHEST_TARGET));
    targets->first = (uint32_t)before & ~(size - 1);
    targets->origin = bytes - targets->first;
    targets->address = address - targets->first;
    targets->room = targets->first + (uint32_t)after;
    uint32_t alike = 0;
    EACH_CHUNK {
        put_chunk(targets->offsets, at, chunk_at(low, at) + (targets->first - low[lead]),
                  UINT32_MAX);
        alike |= lanes_equal(chunk_at(high, at), chunk_of(high[lead])) << at;
    }
    return !(go.lanes & ~alike) && all_fit(go, targets);
}

INLINED bool are_strided(Go go, const Targets *targets, uint32_t stride) {
    uint32_t start = targets->first - lowest_bit(go.lanes) * stride;
    uint32_t strided = 0;
    EACH_CHUNK strided |=
        lanes_equal(chunk_at(targets->offsets, at), lane_numbers(at) * stride + start) << at;
    return !(go.lanes & ~strided);
}

INLINED void report_targets(Go go, const Targets *targets, Space space, Addresses *report) {
    uint64_t origin = targets->address;
    uint32_t stride =
        go.lanes & (go.lanes - 1) ? targets->offsets[lowest_bit(go.lanes) + 1] - targets->first : 0;
    report->lanes = go.lanes;
    report->space = space;
    report->base = origin + targets->first;
    report->stride = (uint64_t)(int32_t)stride;
    // A longer stride could wrap round.
    report->strided = stride + FARTHEST_TARGET / SASS_LANES < 2 * (FARTHEST_TARGET / SASS_LANES) &&
                      are_strided(go, targets, stride);
    if (!report->strided)
        EACH_LANE report->of_lane[lane] = origin + targets->offsets[lane];
}

// A chunk's lanes mostly stay within a line's length of its first, and so are only shuffled.
INLINED bool load_from_windows(Go go, const Targets *targets) {
    uint32_t starts[SASS_LANES / CHUNK_LANES];
    Chunk indices[SASS_LANES / CHUNK_LANES];
    uint32_t near = 0;
    EACH_CHUNK {
        uint32_t start = in_mask(go.lanes, at) ? targets->offsets[at] : targets->first;
        if (start + sizeof(Row) - WORD_BYTES > targets->room)
            return false;
        starts[at / CHUNK_LANES] = start;
        indices[at / CHUNK_LANES] = (chunk_at(targets->offsets, at) - start) / WORD_BYTES;
        near |= lanes_below(indices[at / CHUNK_LANES], chunk_of(SASS_LANES)) << at;
    }
    if (go.lanes & ~near)
        return false;
    for (unsigned word = 0; word < go.shortcut->variant; word++) {
        const uint8_t *origin = targets->origin + WORD_BYTES * word;
        Chunk values[SASS_LANES / CHUNK_LANES];
        EACH_CHUNK values[at / CHUNK_LANES] =
            chunk_pick(origin + starts[at / CHUNK_LANES], indices[at / CHUNK_LANES]);
        put_row(go, word, values);
    }
    return true;
}

INLINED bool go_load(Go go, Machine *machine, Space space, Addresses *report) {
    Targets targets;
    if (!(space == SPACE_GLOBAL ? find_global(go, machine, &targets)
                                : find_shared(go, machine, &targets)))
        return false;
    if (report)
        report_targets(go, &targets, space, report);
    bool may_be_buffered = space == SPACE_GLOBAL &&
                           store_buffer_may_cover(machine->store_buffer, (uintptr_t)targets.origin,
                                                  targets.room + bytes_accessed(go));
    if (!may_be_buffered && load_from_windows(go, &targets))
        return true;
    if (go.shortcut->variant > 1 &&
        (may_be_buffered || are_strided(go, &targets, bytes_accessed(go))))
        return false; // the operation turns whole rows round at once
    for (unsigned word = 0; word < go.shortcut->variant; word++) {
        uint32_t *row = go.registers + go.shortcut->result + word * SASS_LANES;
        FOR_EACH_BIT(lane, go.lanes)
            memcpy(&row[lane], targets.origin + targets.offsets[lane] + WORD_BYTES * word,
                   WORD_BYTES);
    }
    if (may_be_buffered)
        store_buffer_overlay_lanes(machine->store_buffer, go.registers + go.shortcut->result,
                                   targets.origin, targets.offsets, go.lanes, WORD_BYTES);
    return true;
}

// Of one word for each lane.
INLINED bool go_store(Go go, Machine *machine, Space space, Addresses *report) {
    Targets targets;
    if (!machine->disturbed || !(space == SPACE_GLOBAL ? find_global(go, machine, &targets)
                                                       : find_shared(go, machine, &targets)))
        return false;
    if (report)
        report_targets(go, &targets, space, report);
    const uint32_t *values = go.registers + go.shortcut->c;
    bool is_buffered = space == SPACE_GLOBAL && machine->store_buffer;
    unsigned lead = lowest_bit(go.lanes);
    uint32_t run = go.lanes >> lead;
    if ((run & (run + 1)) || !are_strided(go, &targets, WORD_BYTES)) {
        FOR_EACH_BIT(lane, go.lanes)
            write_memory(machine, is_buffered, targets.origin + targets.offsets[lane],
                         &values[lane], WORD_BYTES);
    } else if (go.lanes == UINT32_MAX && !is_buffered) {
        EACH_CHUNK put_chunk(targets.origin + targets.first, at, chunk_at(values, at), UINT32_MAX);
    } else {
        write_memory(machine, is_buffered, targets.origin + targets.first, &values[lead],
                     WORD_BYTES * (size_t)__builtin_popcount(run));
    }
    return true;
}
