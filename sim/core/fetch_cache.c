#include "sim/core/fetch_cache.h"

#include "sim/base/alloc.h"

// Lines within a region of 2^REGION_BITS keep their order, so a loop that fits never misses. Each
// region, such as another function or constant bank, starts at a place of its own.
enum { REGION_BITS = 24, PAGE_ENTRIES = 32 };

void fetch_cache_init(FetchCache *cache, uint64_t lines, Cycle miss_latency,
                      FetchCache *next_level) {
    *cache = (FetchCache){.pages = NEW_ARRAY(FetchEntry *, divide_up(lines, PAGE_ENTRIES)),
                          .entry_count = divisor_of((uint32_t)lines),
                          .generation = 1,
                          .miss_latency = miss_latency,
                          .next_level = next_level};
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

Cycle look_up_line(FetchCache *cache, uint64_t line, Cycle now) {
    uint32_t position =
        (uint32_t)(line & low_bits(REGION_BITS)) + scramble(line >> REGION_BITS) / 2;
    uint32_t index = divide(position, cache->entry_count).remainder;
    FetchEntry **page = &cache->pages[index / PAGE_ENTRIES];
    if (!*page)
        *page = NEW_ARRAY(FetchEntry, PAGE_ENTRIES);
    FetchEntry *entry = *page + index % PAGE_ENTRIES;
    if (entry->line != line || entry->generation != cache->generation) {
        Cycle below = cache->next_level ? fetch_line(cache->next_level, line, now) : now;
        note_evicted(&cache->summary, entry->line);
        *entry = (FetchEntry){line, below + cache->miss_latency, cache->generation};
    }
    note_held(&cache->summary, entry);
    return max_u64(entry->ready, now);
}
