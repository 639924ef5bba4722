// The contents of a sectored, set-associative cache. It knows nothing of time.
#pragma once

#include "sim/base/alloc.h"
#include "sim/base/divisor.h"
#include "sim/base/memory_hints.h"
#include "sim/base/sectors.h"
#include "sim/hooks/hooks.h"

#include <stdbool.h>
#include <stddef.h>

enum { MAX_WAYS = LANESIM_MOST_WAYS };

typedef struct {
    uint64_t line;
    WordMask words;   // those that are valid; a sector can be read when all of its are
    uint8_t dirty;    // sectors
    uint8_t copies;   // partitions that may hold a copy
    uint16_t dirtied; // its set's count when it became dirty
} CacheLine;

// A lookup reads this and then, nearly always, only the line that it wants.
typedef struct {
    uint8_t signatures[MAX_WAYS]; // a few bits of each way's line; 0 if the way is empty
    uint64_t policy_state;        // if that is enough for it
    uint16_t ways_used;
    uint16_t dirtied;    // counts the lines that have become dirty
    uint32_t generation; // the set is empty unless this is the cache's
} CacheSet;

// A bit for each way whose line is to be evicted first, or last.
typedef struct {
    uint16_t first, last;
} SetPriorities;

typedef struct CacheHooks CacheHooks;

typedef struct {
    CacheSet *sets;
    CacheLine *lines;
    Divisor set_count;
    uint32_t ways, generation;
    char *policy_states; // of the first set
    size_t policy_stride;
    // The replacement policy's, which may be NULL.
    void (*touch)(const LanesimNode *node, void *set, uint32_t way, const LanesimRequest *request);
    const Instance *replacement;
    const LanesimRequest *request;
    CacheHooks *hooks;         // NULL unless its node has a plug-in
    SetPriorities *priorities; // by set; NULL until a line is given one
} Cache;

// It has the shape that its node's instances were told.
void cache_init(Cache *cache, NodeHooks *node);
void cache_free(Cache *cache);

// Takes constant time. The cache may then be told to use fewer sets than it was made with.
void cache_empty(Cache *cache);

// Tells the host that the set is about to be used. It has no effect on the simulation.
static inline void cache_prefetch(const Cache *cache, uint32_t set) {
    host_prefetch(&cache->sets[set]);
    for (uint32_t way = 0; way < cache->ways; way += HOST_LINE_BYTES / sizeof(CacheLine))
        host_prefetch(&cache->lines[(size_t)set * cache->ways + way]);
}

// NULL on a miss. A hit counts as a use.
CacheLine *cache_find(Cache *cache, uint32_t set, uint64_t line);

// The same, but it is no use of the line.
CacheLine *cache_peek(const Cache *cache, uint32_t set, uint64_t line);

// Makes room for a line that is not there, with no valid words. `evicted` gets what was replaced.
CacheLine *cache_insert(Cache *cache, uint32_t set, uint64_t line, CacheLine *evicted);

// Finds the line, or else inserts it. `evicted` is all zero if nothing was replaced.
static inline CacheLine *cache_obtain(Cache *cache, uint32_t set, uint64_t line,
                                      CacheLine *evicted) {
    *evicted = (CacheLine){0};
    CacheLine *entry = cache_find(cache, set, line);
    return entry ? entry : cache_insert(cache, set, line, evicted);
}

// If `most_last` lines of the set persist already, one of them makes way for a new one.
void cache_set_priority(Cache *cache, const CacheLine *entry, EvictionPriority priority,
                        uint32_t most_last);
void cache_reset_priorities(Cache *cache);

// Call before a clean line becomes dirty. If `most` others are, returns the one that has been
// longest; else NULL.
CacheLine *cache_note_dirty(Cache *cache, CacheLine *entry, uint32_t most);

// How many of the set's ways, from the first, hold a line.
static inline uint32_t cache_ways_used(const Cache *cache, uint32_t set) {
    return cache->sets[set].generation == cache->generation ? cache->sets[set].ways_used : 0;
}

// Deals numbers out over `count` places, any count. Each run of `count` numbers covers them all, so
// a stream spreads evenly, and each run is rotated by a hash, so strides do too. The salt is from
// --seed, and stands for where a GPU happens to put the pages.
typedef struct {
    uint32_t place;
    uint64_t round; // which run the number is in
} Dealt;

static inline Dealt deal(uint64_t number, Divisor count, uint64_t salt) {
    Divided divided = divide(number, count);
    uint32_t place = divided.remainder + hash_below(scramble(divided.quotient + salt), count.value);
    return (Dealt){place >= count.value ? place - count.value : place, divided.quotient};
}
