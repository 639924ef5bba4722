// Stores to global memory that their makers see at once, and everyone else only when they have been
// committed. Memory does not change meanwhile, so several host threads can run on it and get the
// same results in any order.
#pragma once

#include "sim/base/alloc.h"
#include "sim/base/sectors.h"

#include <stdbool.h>

typedef struct {
    uint8_t bytes[LINE_BYTES];
    uint64_t written[LINE_BYTES / 64]; // a bit for each byte
    uint8_t *home;
    uint32_t bucket;
} BufferedLine;

// Zero-initialised it is empty.
typedef struct {
    ARRAY(BufferedLine) lines;
    uint32_t *buckets; // positions in the lines, from 1
    uint32_t bucket_count;
    uintptr_t low, high; // all lie between these
} StoreBuffer;

void store_buffer_write(StoreBuffer *buffer, uint8_t *to, const void *from, size_t bytes);

// For each of `lanes`, its `bytes` of `values` go to its offset from `origin`, which must be
// aligned.
void store_buffer_scatter(StoreBuffer *buffer, uint8_t *origin, const uint32_t *offsets,
                          uint64_t lanes, const uint8_t *values, unsigned bytes);

// `copy` has been read from `from`. Puts what is buffered for those bytes on top.
void store_buffer_overlay(const StoreBuffer *buffer, void *copy, const uint8_t *from, size_t bytes);

// The same for each of `lanes`, whose `bytes` of `copies` were read from its offset from `origin`.
void store_buffer_overlay_lanes(const StoreBuffer *buffer, void *copies, const uint8_t *origin,
                                const uint32_t *offsets, uint64_t lanes, unsigned bytes);

static inline bool store_buffer_may_cover(const StoreBuffer *buffer, uintptr_t start,
                                          size_t bytes) {
    return buffer && start < buffer->high && start + bytes > buffer->low;
}

// Both leave it empty.
void store_buffer_commit(StoreBuffer *buffer);
void store_buffer_discard(StoreBuffer *buffer);

void store_buffer_free(StoreBuffer *buffer);
