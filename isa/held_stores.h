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
} HeldLine;

// Zero-initialised it is empty.
typedef struct {
    ARRAY(HeldLine) lines;
    uint32_t *buckets; // positions in the lines, from 1
    uint32_t bucket_count;
    uintptr_t low, high; // all lie between these
} HeldStores;

void held_store(HeldStores *held, uint8_t *to, const void *from, size_t bytes);

// `copy` has been read from `from`. Puts what is held for those bytes on top.
void held_overlay(const HeldStores *held, void *copy, const uint8_t *from, size_t bytes);

// The same for a word in each of `lanes`, which was read from that lane's offset from `origin`.
void held_overlay_words(const HeldStores *held, uint32_t *copies, const uint8_t *origin,
                        const uint32_t *offsets, uint32_t lanes);

static inline bool held_may_cover(const HeldStores *held, uintptr_t start, size_t bytes) {
    return held && start < held->high && start + bytes > held->low;
}

// Both leave it empty.
void held_commit(HeldStores *held);
void held_discard(HeldStores *held);

void held_free(HeldStores *held);
