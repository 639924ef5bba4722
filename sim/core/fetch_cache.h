// The read-only caches for instructions and constants. They are direct-mapped, and a miss in the
// last level costs a fixed time: this traffic is too small to load the crossbar or the L2.
#pragma once

#include "sim/base/clock.h"
#include "sim/base/divisor.h"

#include <stddef.h>

typedef struct {
    uint64_t line;
    Cycle ready;
    uint64_t generation; // the entry is empty unless this is the cache's
} FetchEntry;

typedef struct FetchCache {
    FetchEntry **pages; // made when they are first used, since most code is far smaller
    Divisor entry_count;
    uint64_t generation;
    Cycle miss_latency;
    struct FetchCache *next_level; // or NULL
} FetchCache;

void fetch_cache_init(FetchCache *cache, uint64_t lines, Cycle miss_latency,
                      FetchCache *next_level);
void fetch_cache_free(FetchCache *cache);
void fetch_cache_empty(FetchCache *cache);

// When a line asked for at `now` can be used: `now` itself on a hit.
Cycle fetch_line(FetchCache *cache, uint64_t line, Cycle now);
