// The read-only caches for instructions and constants. They are direct-mapped.
#pragma once

#include "sim/base/bits.h"
#include "sim/base/clock.h"
#include "sim/base/divisor.h"

#include <stddef.h>

typedef struct {
    uint64_t line;
    Cycle ready;         // NEVER while it is on its way from the L2
    uint64_t generation; // the entry is empty unless this is the cache's
} FetchEntry;

enum { SUMMARY_LINES = 448 };

// Nearly every fetch hits, and looking each up would miss in the host's cache. So a cache keeps a
// bit for each line near its latest lookup, which is set only while it holds that line.
typedef struct {
    uint64_t first_line;
    Cycle all_ready;                       // No line arrives after this.
    uint64_t held[SUMMARY_LINES / 64 + 1]; // The last word stays empty.
} FetchSummary;

typedef struct FetchCache FetchCache;
typedef struct Warp Warp;

// When a line that the last level lacks will be there. After NEVER, fetch_cache_fill must follow.
typedef Cycle (*FetchMiss)(FetchCache *cache, const Warp *warp, uint64_t line, Cycle now);

struct FetchCache {
    FetchSummary summary;
    FetchEntry **pages; // made when they are first used, since most code is far smaller
    Divisor entry_count;
    uint64_t generation;
    FetchMiss miss;         // NULL unless it is the last level
    FetchCache *next_level; // The rest is for any other.
    unsigned next_shift;    // 2 to this many lines make one of that level's.
    Cycle miss_latency;
};

void fetch_cache_init(FetchCache *cache, uint64_t lines, Cycle miss_latency, FetchCache *next_level,
                      unsigned next_shift);
void fetch_cache_init_last(FetchCache *cache, uint64_t lines, FetchMiss miss);
void fetch_cache_fill(FetchCache *cache, uint64_t line, Cycle now);
void fetch_cache_free(FetchCache *cache);
void fetch_cache_empty(FetchCache *cache);

// True only if all `count` lines, which are fewer than 64, would hit at `now`.
static inline bool surely_hit(const FetchCache *cache, uint64_t line, unsigned count, Cycle now) {
    const FetchSummary *summary = &cache->summary;
    uint64_t offset = line - summary->first_line;
    if (offset >= SUMMARY_LINES || now < summary->all_ready)
        return false;
    const uint64_t *words = &summary->held[offset / 64];
    uint64_t held = words[0] >> offset % 64 | words[1] << 1 << (63 - offset % 64);
    return !(~held & (bit(count) - 1));
}

Cycle look_up_line(FetchCache *cache, const Warp *warp, uint64_t line, Cycle now);

// When a line asked for at `now` can be used: `now` itself on a hit, and NEVER if that depends on a
// fill that is to come.
static inline Cycle fetch_line(FetchCache *cache, const Warp *warp, uint64_t line, Cycle now) {
    return surely_hit(cache, line, 1, now) ? now : look_up_line(cache, warp, line, now);
}
