#include "sim/core/fetch_cache.h"

#include "sim/base/alloc.h"

// Lines within a region of 2^REGION_BITS keep their order, so a loop that fits never misses. Each
// region, such as another function or constant bank, starts at a place of its own.
enum { REGION_BITS = 24, PAGE_ENTRIES = 32 };

void fetch_cache_init_last(FetchCache *cache, uint64_t lines, FetchMiss miss) {
    *cache = (FetchCache){.pages = NEW_ARRAY(FetchEntry *, divide_up(lines, PAGE_ENTRIES)),
                          .entry_count = divisor_of((uint32_t)lines),
                          .generation = 1,
                          .miss = miss};
}

void fetch_cache_init(FetchCache *cache, uint64_t lines, Cycle miss_latency, FetchCache *next_level,
                      unsigned next_shift) {
    fetch_cache_init_last(cache, lines, NULL);
    cache->next_level = next_level;
    cache->next_shift = next_shift;
    cache->miss_latency = miss_latency;
}

void fetch_cache_free(FetchCache *cache) {
    for (size_t i = 0; i < divide_up(cache->entry_count.value, PAGE_ENTRIES); i++)
        free(cache->pages[i]);
    free(cache->pages);
}

void fetch_cache_empty(FetchCache *cache) {
    cache->generation++;
    cache->summary = (FetchSummary){0};
}

static void note_evicted(FetchSummary *summary, uint64_t line) {
    uint64_t offset = line - summary->first_line;
    if (offset < SUMMARY_LINES)
        summary->held[offset / 64] &= ~bit(offset % 64);
}

// Loops branch backwards, so a summary that moves keeps room behind the line.
static void note_held(FetchSummary *summary, const FetchEntry *entry) {
    if (entry->line - summary->first_line >= SUMMARY_LINES)
        *summary = (FetchSummary){.first_line = entry->line - SUMMARY_LINES / 4};
    uint64_t offset = entry->line - summary->first_line;
    summary->held[offset / 64] |= bit(offset % 64);
    summary->all_ready = max_u64(summary->all_ready, entry->ready);
}

static FetchEntry *place_of(FetchCache *cache, uint64_t line) {
    uint32_t position =
        (uint32_t)(line & low_bits(REGION_BITS)) + scramble(line >> REGION_BITS) / 2;
    uint32_t index = divide(position, cache->entry_count).remainder;
    FetchEntry **page = &cache->pages[index / PAGE_ENTRIES];
    if (!*page)
        *page = NEW_ARRAY(FetchEntry, PAGE_ENTRIES);
    return *page + index % PAGE_ENTRIES;
}

static bool is_pending(const FetchCache *cache, const FetchEntry *entry) {
    return entry->ready == NEVER && entry->generation == cache->generation;
}

// A line that is on its way keeps its place, or two that share one could push each other out for
// ever.
Cycle look_up_line(FetchCache *cache, const Warp *warp, uint64_t line, Cycle now) {
    FetchEntry *entry = place_of(cache, line);
    if (is_pending(cache, entry))
        return NEVER;
    if (entry->line != line || entry->generation != cache->generation) {
        Cycle below = cache->miss
                          ? cache->miss(cache, warp, line, now)
                          : fetch_line(cache->next_level, warp, line >> cache->next_shift, now);
        if (below == NEVER && !cache->miss)
            return NEVER;
        note_evicted(&cache->summary, entry->line);
        *entry = (FetchEntry){line, below + cache->miss_latency, cache->generation};
    }
    if (entry->ready != NEVER)
        note_held(&cache->summary, entry);
    return max_u64(entry->ready, now);
}

void fetch_cache_fill(FetchCache *cache, uint64_t line, Cycle now) {
    FetchEntry *entry = place_of(cache, line);
    if (entry->line == line && is_pending(cache, entry))
        entry->ready = now;
}
