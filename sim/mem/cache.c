#include "sim/mem/cache.h"

#include <string.h>

static const ReplacementPolicy *const policies[] = {
#define REPLACEMENT(id, name) &id##_replacement,
#include "sim/config/policies.def"
};

void cache_init(Cache *cache, uint32_t sets, uint32_t ways, uint64_t policy) {
    *cache = (Cache){
        .sets = NEW_ARRAY(CacheSet, sets),
        .lines = require_memory(aligned_alloc(
            HOST_LINE_BYTES, round_up((size_t)sets * ways * sizeof(CacheLine), HOST_LINE_BYTES))),
        .set_count = divisor_of(sets),
        .ways = ways,
        .generation = 1,
        .policy = policies[policy]};
}

void cache_free(Cache *cache) {
    free(cache->sets);
    free(cache->lines);
}

void cache_empty(Cache *cache) {
    cache->generation++;
}

static uint8_t signature_of(uint64_t line) {
    return (uint8_t)((line * UINT64_C(0x9e3779b97f4a7c15)) >> 57) | 0x80;
}

// The top bit of each byte that equals `byte`, among eight. There may be false ones as well.
static uint64_t bytes_equal_to(const uint8_t *bytes, uint8_t byte) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "byte i must be the ith lowest");
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    word ^= byte * each_byte;
    return (word - each_byte) & ~word & (each_byte << 7);
}

CacheLine *cache_find(Cache *cache, uint32_t set_index, uint64_t line) {
    CacheSet *set = &cache->sets[set_index];
    if (set->generation != cache->generation)
        return NULL;
    CacheLine *lines = &cache->lines[(size_t)set_index * cache->ways];
    uint8_t signature = signature_of(line);
    for (unsigned first = 0; first < cache->ways; first += 8) {
        FOR_EACH_BIT(position, bytes_equal_to(set->signatures + first, signature)) {
            unsigned way = first + (unsigned)position / 8;
            if (lines[way].line == line) {
                set->policy_state = cache->policy->after_hit(set->policy_state, way);
                return &lines[way];
            }
        }
    }
    return NULL;
}

CacheLine *cache_insert(Cache *cache, uint32_t set_index, uint64_t line, CacheLine *evicted) {
    CacheSet *set = &cache->sets[set_index];
    if (set->generation != cache->generation)
        *set = (CacheSet){.generation = cache->generation};
    bool full = set->ways_used == cache->ways;
    unsigned way = full ? cache->policy->victim(set->policy_state, cache->ways) : set->ways_used++;
    CacheLine *entry = &cache->lines[(size_t)set_index * cache->ways + way];
    *evicted = full ? *entry : (CacheLine){0};
    *entry = (CacheLine){.line = line};
    set->signatures[way] = signature_of(line);
    set->policy_state = cache->policy->after_fill(set->policy_state, way);
    return entry;
}

CacheLine *cache_note_dirty(Cache *cache, CacheLine *entry, uint32_t most) {
    if (most >= cache->ways)
        return NULL;
    uint32_t set_index = (uint32_t)(entry - cache->lines) / cache->ways;
    CacheSet *set = &cache->sets[set_index];
    CacheLine *lines = &cache->lines[(size_t)set_index * cache->ways];
    entry->dirtied = ++set->dirtied;
    CacheLine *oldest = entry;
    uint32_t dirty = 0;
    for (CacheLine *other = lines; other < lines + set->ways_used; other++) {
        dirty += other->dirty != 0;
        if (other->dirty &&
            (uint16_t)(set->dirtied - other->dirtied) > (uint16_t)(set->dirtied - oldest->dirtied))
            oldest = other;
    }
    return dirty >= most ? oldest : NULL;
}
