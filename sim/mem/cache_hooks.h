// What a cache tells and asks the plug-ins of its node. Call these only if it has `hooks`.
#pragma once

#include "sim/mem/cache.h"
#include "sim/mem/messages.h"
#include "sim/mem/misses.h"

// One allocation.
CacheHooks *cache_hooks_create(NodeHooks *node, size_t lines);

// A message behind the crossbar, with the origin that its SM has kept for it.
LanesimRequest request_of_message(const HookHost *host, const Message *message);

// Makes `request` the one in hand, which the functions below and the replacement policy are about.
void cache_hooks_take(const Cache *cache, LanesimRequest request, uint32_t set, Counters *counters,
                      Tick now);
void cache_hooks_take_message(const Cache *cache, const Message *message, uint32_t set,
                              Counters *counters, Tick now);
void cache_hooks_take_untimed(const Cache *cache, uint64_t line, WordMask words, uint32_t set);

// What serving it will come to. It changes nothing.
LanesimOutcome cache_hooks_foresee(const Cache *cache, const MissTable *misses, WordMask words);
// After it has been served.
void cache_hooks_tell_access(const Cache *cache, const MissTable *misses, LanesimOutcome outcome);
// After that. Returns how many it has listed.
uint32_t cache_hooks_list_prefetches(const Cache *cache, LanesimOutcome outcome,
                                     LanesimPrefetch list[LANESIM_MOST_PREFETCHES]);
// Of the sectors of a prefetch, those that the cache neither has nor awaits. They are counted as
// fetched.
SectorMask cache_hooks_begin_prefetch(const Cache *cache, MissTable *misses,
                                      const Message *prefetch, uint32_t set, uint64_t fetch_size);

// For a fill whose line is not there.
bool cache_hooks_bypasses(const Cache *cache);
// Before the fill goes to the miss table. `entry` is NULL if it was bypassed.
void cache_hooks_tell_fill(const Cache *cache, const MissTable *misses, const CacheLine *entry);

// For cache_insert. `evicted` is NULL if the way was empty.
void cache_hooks_replace(const Cache *cache, const CacheLine *entry, const CacheLine *evicted);
