#include "sim/core/fetch_cache.h"

#include "sim/base/alloc.h"
#include "sim/base/bits.h"

// Lines within a region of 2^REGION_BITS keep their order, so a loop that fits never misses. Each
// region, such as another function or constant bank, starts at a place of its own.
enum { REGION_BITS = 24, PAGE_ENTRIES = 32 };

void fetch_cache_init(FetchCache *cache, uint64_t lines, Cycle miss_latency,
                      FetchCache *next_level) {
    *cache = (FetchCache){NEW_ARRAY(FetchEntry *, divide_up(lines, PAGE_ENTRIES)),
                          divisor_of((uint32_t)lines), 1, miss_latency, next_level};
}

void fetch_cache_free(FetchCache *cache) {
    for (size_t i = 0; i < divide_up(cache->entry_count.value, PAGE_ENTRIES); i++)
        free(cache->pages[i]);
    free(cache->pages);
}

void fetch_cache_empty(FetchCache *cache) {
    cache->generation++;
}

Cycle fetch_line(FetchCache *cache, uint64_t line, Cycle now) {
    uint32_t position =
        (uint32_t)(line & low_bits(REGION_BITS)) + scramble(line >> REGION_BITS) / 2;
    uint32_t index = divide(position, cache->entry_count).remainder;
    FetchEntry **page = &cache->pages[index / PAGE_ENTRIES];
    if (!*page)
        *page = NEW_ARRAY(FetchEntry, PAGE_ENTRIES);
    FetchEntry *entry = *page + index % PAGE_ENTRIES;
    if (entry->line != line || entry->generation != cache->generation) {
        Cycle below = cache->next_level ? fetch_line(cache->next_level, line, now) : now;
        *entry = (FetchEntry){line, below + cache->miss_latency, cache->generation};
    }
    return max_u64(entry->ready, now);
}
