#include "isa/store_buffer.h"

#include "sim/base/vectors.h"

#include <string.h>

enum { FIRST_BUCKETS = 64, LINES_AHEAD = 8 };

// The bucket that has the line, or the empty one in which it belongs.
static uint32_t bucket_of(const StoreBuffer *buffer, const uint8_t *home) {
    uint32_t bucket = (uint32_t)((uintptr_t)home * UINT64_C(0x9e3779b97f4a7c15) >> 38);
    for (;; bucket++) {
        bucket &= buffer->bucket_count - 1;
        if (!buffer->buckets[bucket] ||
            buffer->lines.items[buffer->buckets[bucket] - 1].home == home)
            return bucket;
    }
}

static void add_buckets(StoreBuffer *buffer) {
    free(buffer->buckets);
    buffer->bucket_count = (uint32_t)max_u64(2 * (uint64_t)buffer->bucket_count, FIRST_BUCKETS);
    buffer->buckets = NEW_ARRAY(uint32_t, buffer->bucket_count);
    for (uint32_t i = 0; i < buffer->lines.count; i++) {
        BufferedLine *line = &buffer->lines.items[i];
        line->bucket = bucket_of(buffer, line->home);
        buffer->buckets[line->bucket] = i + 1;
    }
}

static BufferedLine *obtain_line(StoreBuffer *buffer, uint8_t *home) {
    size_t count = buffer->lines.count;
    if (count && buffer->lines.items[count - 1].home == home)
        return &buffer->lines.items[count - 1];
    if (2 * count >= buffer->bucket_count)
        add_buckets(buffer);
    uint32_t bucket = bucket_of(buffer, home);
    if (buffer->buckets[bucket])
        return &buffer->lines.items[buffer->buckets[bucket] - 1];
    BufferedLine *line = ARRAY_RESERVE(&buffer->lines, count + 1) + count;
    buffer->buckets[bucket] = (uint32_t)++buffer->lines.count;
    buffer->low = count ? min_u64(buffer->low, (uintptr_t)home) : (uintptr_t)home;
    buffer->high = max_u64(buffer->high, (uintptr_t)home + LINE_BYTES);
    line->home = home;
    line->bucket = bucket;
    memset(line->written, 0, sizeof line->written);
    return line;
}

// Those of the 64 bytes of one half of a line that lie from `first` up to `end`.
static uint64_t bytes_in_half(unsigned half, size_t first, size_t end) {
    size_t base = (size_t)64 * half;
    return low_bits((unsigned)(max_u64(end, base) - base)) &
           ~low_bits((unsigned)(max_u64(first, base) - base));
}

// The commonest sizes become a few moves.
static inline void copy_part(uint8_t *to, const uint8_t *from, size_t bytes) {
    if (bytes == LINE_BYTES)
        memcpy(to, from, LINE_BYTES);
    else if (bytes == WORD_BYTES)
        memcpy(to, from, WORD_BYTES);
    else if (bytes == 2 * WORD_BYTES)
        memcpy(to, from, 2 * WORD_BYTES);
    else
        memcpy(to, from, bytes);
}

void store_buffer_write(StoreBuffer *buffer, uint8_t *to, const void *from, size_t bytes) {
    for (size_t done = 0, part = 0; done < bytes; done += part) {
        size_t first = (uintptr_t)(to + done) % LINE_BYTES;
        part = min_u64(bytes - done, LINE_BYTES - first);
        BufferedLine *line = obtain_line(buffer, to + done - first);
        copy_part(line->bytes + first, (const uint8_t *)from + done, part);
        line->written[0] |= bytes_in_half(0, first, first + part);
        line->written[1] |= bytes_in_half(1, first, first + part);
    }
}

// `bytes` must be a constant.
INLINED void scatter(StoreBuffer *buffer, uint8_t *origin, const uint32_t *offsets, uint64_t lanes,
                     const uint8_t *values, unsigned bytes) {
    while (lanes) {
        uint8_t *first = origin + offsets[lowest_bit(lanes)];
        uint8_t *home = first - (uintptr_t)first % LINE_BYTES;
        BufferedLine *line = obtain_line(buffer, home);
        uint64_t low = 0;
        uint64_t high = 0;
        for (; lanes; lanes &= lanes - 1) {
            size_t lane = lowest_bit(lanes);
            size_t at = (uintptr_t)(origin + offsets[lane]) - (uintptr_t)home;
            if (at >= LINE_BYTES)
                break;
            memcpy(line->bytes + at, values + lane * bytes, bytes);
            uint64_t written = (bit(bytes) - 1) << at % 64;
            low |= written & (at / 64 - 1);
            high |= written & -(at / 64);
        }
        line->written[0] |= low;
        line->written[1] |= high;
    }
}

void store_buffer_scatter(StoreBuffer *buffer, uint8_t *origin, const uint32_t *offsets,
                          uint64_t lanes, const uint8_t *values, unsigned bytes) {
    if (bytes == WORD_BYTES)
        scatter(buffer, origin, offsets, lanes, values, WORD_BYTES);
    else if (bytes == 2 * WORD_BYTES)
        scatter(buffer, origin, offsets, lanes, values, 2 * WORD_BYTES);
    else if (bytes == 1)
        scatter(buffer, origin, offsets, lanes, values, 1);
    else
        scatter(buffer, origin, offsets, lanes, values, bytes);
}

// `to` stands for the line's byte `first`.
static void copy_written(const BufferedLine *line, uint8_t *to, size_t first, size_t end) {
    if ((line->written[0] & line->written[1]) == UINT64_MAX) {
        copy_part(to, line->bytes + first, end - first);
        return;
    }
    for (unsigned half = 0; half < COUNT_OF(line->written); half++) {
        for (uint64_t left = line->written[half] & bytes_in_half(half, first, end); left;) {
            uint64_t past_run = left + (left & -left);
            size_t start = 64 * half + lowest_bit(left);
            copy_part(to + (start - first), line->bytes + start,
                      (past_run ? lowest_bit(past_run) : 64) - lowest_bit(left));
            left &= past_run;
        }
    }
}

void store_buffer_overlay(const StoreBuffer *buffer, void *copy, const uint8_t *from,
                          size_t bytes) {
    for (size_t done = 0, part = 0; buffer->lines.count && done < bytes; done += part) {
        size_t first = (uintptr_t)(from + done) % LINE_BYTES;
        part = min_u64(bytes - done, LINE_BYTES - first);
        uint32_t position = buffer->buckets[bucket_of(buffer, from + done - first)];
        if (position)
            copy_written(&buffer->lines.items[position - 1], (uint8_t *)copy + done, first,
                         first + part);
    }
}

// `bytes` must be a constant.
INLINED void overlay_lanes(const StoreBuffer *buffer, uint8_t *copies, const uint8_t *origin,
                           const uint32_t *offsets, uint64_t lanes, unsigned bytes) {
    const uint8_t *last_home = NULL;
    uint32_t position = 0;
    FOR_EACH_BIT(lane, lanes) {
        const uint8_t *place = origin + offsets[lane];
        size_t first = (uintptr_t)place % LINE_BYTES;
        if (first % 64 + bytes > 64) {
            store_buffer_overlay(buffer, copies + lane * bytes, place, bytes);
            continue;
        }
        if (place - first != last_home)
            position = buffer->buckets[bucket_of(buffer, place - first)];
        last_home = place - first;
        if (!position)
            continue;
        const BufferedLine *line = &buffer->lines.items[position - 1];
        uint64_t written = line->written[first / 64] >> first % 64 & (bit(bytes) - 1);
        if (written == bit(bytes) - 1)
            memcpy(copies + lane * bytes, line->bytes + first, bytes);
        else if (written)
            copy_written(line, copies + lane * bytes, first, first + bytes);
    }
}

void store_buffer_overlay_lanes(const StoreBuffer *buffer, void *copies, const uint8_t *origin,
                                const uint32_t *offsets, uint64_t lanes, unsigned bytes) {
    if (bytes == WORD_BYTES)
        overlay_lanes(buffer, copies, origin, offsets, lanes, WORD_BYTES);
    else if (bytes == 2 * WORD_BYTES)
        overlay_lanes(buffer, copies, origin, offsets, lanes, 2 * WORD_BYTES);
    else
        overlay_lanes(buffer, copies, origin, offsets, lanes, bytes);
}

void store_buffer_commit(StoreBuffer *buffer) {
    const BufferedLine *lines = buffer->lines.items;
    for (size_t i = 0; i < buffer->lines.count; i++) {
        const uint8_t *later = lines[min_u64(i + LINES_AHEAD, buffer->lines.count - 1)].home;
        host_prefetch(later);
        host_prefetch(later + HOST_LINE_BYTES);
        copy_written(&lines[i], lines[i].home, 0, LINE_BYTES);
    }
    store_buffer_discard(buffer);
}

void store_buffer_discard(StoreBuffer *buffer) {
    ARRAY_FOR_EACH(const BufferedLine, line, &buffer->lines)
        buffer->buckets[line->bucket] = 0;
    buffer->lines.count = buffer->low = buffer->high = 0;
}

void store_buffer_free(StoreBuffer *buffer) {
    free(buffer->lines.items);
    free(buffer->buckets);
}
