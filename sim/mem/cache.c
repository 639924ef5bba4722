#include "sim/mem/cache.h"

#include "sim/base/vectors.h"
#include "sim/mem/cache_hooks.h"

#include <string.h>

static bool fits_in_set(const Instance *replacement) {
    return replacement->policy.hooks->set_bytes <= sizeof(uint64_t);
}

void cache_init(Cache *cache, NodeHooks *node) {
    const Instance *replacement = hooks_instance(node, LANESIM_REPLACEMENT);
    uint32_t sets = replacement->node.sets;
    size_t lines = (size_t)sets * replacement->node.ways;
    *cache =
        (Cache){.sets = NEW_ARRAY(CacheSet, sets),
                .lines = require_memory(aligned_alloc(
                    HOST_LINE_BYTES, round_up(lines * sizeof(CacheLine), HOST_LINE_BYTES))),
                .set_count = divisor_of(sets),
                .ways = replacement->node.ways,
                .generation = 1,
                .policy_stride = fits_in_set(replacement) ? sizeof(CacheSet)
                                                          : replacement->policy.hooks->set_bytes,
                .touch = replacement->policy.hooks->touch,
                .replacement = replacement,
                .request = &node->request,
                .hooks = node->is_plugged ? cache_hooks_create(node, lines) : NULL};
    cache->policy_states = fits_in_set(replacement) ? (char *)&cache->sets->policy_state
                                                    : allocate(sets, cache->policy_stride);
}

void cache_free(Cache *cache) {
    if (!fits_in_set(cache->replacement))
        free(cache->policy_states);
    free(cache->hooks);
    free(cache->priorities);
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

static void *policy_state_of(const Cache *cache, uint32_t set) {
    return cache->policy_states + set * cache->policy_stride;
}

INLINED CacheLine *search(const Cache *cache, uint32_t set_index, uint64_t line, bool is_use) {
    const CacheSet *set = &cache->sets[set_index];
    if (set->generation != cache->generation)
        return NULL;
    CacheLine *lines = &cache->lines[(size_t)set_index * cache->ways];
    uint8_t signature = signature_of(line);
    for (unsigned first = 0; first < cache->ways; first += 8) {
        FOR_EACH_BIT(position, bytes_equal_to(set->signatures + first, signature)) {
            unsigned way = first + (unsigned)position / 8;
            if (lines[way].line != line)
                continue;
            if (is_use && cache->touch)
                cache->touch(&cache->replacement->node, policy_state_of(cache, set_index), way,
                             cache->request);
            return &lines[way];
        }
    }
    return NULL;
}

CacheLine *cache_find(Cache *cache, uint32_t set, uint64_t line) {
    return search(cache, set, line, true);
}

CacheLine *cache_peek(const Cache *cache, uint32_t set, uint64_t line) {
    return search(cache, set, line, false);
}

static uint32_t choose_victim(const Cache *cache, void *state) {
    const Instance *replacement = cache->replacement;
    uint32_t way = replacement->policy.hooks->victim(&replacement->node, state, cache->request);
    if (way < cache->ways)
        return way;
    instance_fail(replacement, "chose way %u as a victim, but the ways are from 0 to %u", way,
                  cache->ways - 1);
    return 0;
}

// A line that persists is passed over as if it had just been used.
static uint32_t choose_by_priority(const Cache *cache, SetPriorities *set, void *state) {
    uint32_t way = set->first ? lowest_bit(set->first) : choose_victim(cache, state);
    for (uint32_t tries = 0; (set->last & bit(way)) && cache->touch && tries < cache->ways;
         tries++) {
        cache->touch(&cache->replacement->node, state, way, cache->request);
        way = choose_victim(cache, state);
    }
    uint64_t others = low_bits(cache->ways) & ~(uint64_t)set->last;
    way = (set->last & bit(way)) && others ? lowest_bit(others) : way;
    set->first &= (uint16_t)~bit(way);
    set->last &= (uint16_t)~bit(way);
    return way;
}

void cache_set_priority(Cache *cache, const CacheLine *entry, EvictionPriority priority,
                        uint32_t most_last) {
    if (!cache->priorities)
        cache->priorities = NEW_ARRAY(SetPriorities, cache->set_count.value);
    size_t index = (size_t)(entry - cache->lines);
    SetPriorities *set = &cache->priorities[index / cache->ways];
    uint16_t own = (uint16_t)bit((unsigned)(index % cache->ways));
    set->first = priority == EVICT_FIRST ? set->first | own : set->first & (uint16_t)~own;
    set->last &= (uint16_t)~own;
    if (priority != EVICT_LAST || !most_last)
        return;
    if (count_bits(set->last) >= most_last) {
        uint16_t later = set->last & (uint16_t)-own;
        uint16_t displaced = (uint16_t)bit(lowest_bit(later ? later : set->last));
        set->last &= (uint16_t)~displaced;
        set->first |= displaced;
    }
    set->last |= own;
}

void cache_reset_priorities(Cache *cache) {
    free(cache->priorities);
    cache->priorities = NULL;
}

CacheLine *cache_insert(Cache *cache, uint32_t set_index, uint64_t line, CacheLine *evicted) {
    CacheSet *set = &cache->sets[set_index];
    const Instance *replacement = cache->replacement;
    void *state = policy_state_of(cache, set_index);
    if (set->generation != cache->generation) {
        *set = (CacheSet){.generation = cache->generation};
        if (cache->priorities)
            cache->priorities[set_index] = (SetPriorities){0};
        if (!fits_in_set(replacement))
            memset(state, 0, cache->policy_stride);
    }
    bool full = set->ways_used == cache->ways;
    uint32_t way = !full ? set->ways_used++
                   : cache->priorities
                       ? choose_by_priority(cache, &cache->priorities[set_index], state)
                       : choose_victim(cache, state);
    CacheLine *entry = &cache->lines[(size_t)set_index * cache->ways + way];
    *evicted = full ? *entry : (CacheLine){0};
    *entry = (CacheLine){.line = line};
    set->signatures[way] = signature_of(line);
    if (cache->hooks)
        cache_hooks_replace(cache, entry, full ? evicted : NULL);
    replacement->policy.hooks->insert(&replacement->node, state, way, cache->request);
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
