#include "sim/mem/cache_hooks.h"

_Static_assert((int)LINE_BYTES == LANESIM_LINE_BYTES && (int)SECTOR_BYTES == LANESIM_SECTOR_BYTES &&
                   (int)TICKS_PER_CYCLE == LANESIM_TICKS_PER_CYCLE,
               "plug-ins are told the model's units");

enum { EVERY_SECTOR = (1 << LINE_BYTES / SECTOR_BYTES) - 1 };

typedef struct {
    LanesimOrigin origin;
    uint8_t prefetched; // the sectors that no load has asked for yet
    bool was_reused;
} LineNote;

struct CacheHooks {
    NodeHooks *node;
    const Instance *prefetcher, *bypasser; // or NULL
    CacheLevel level;
    CacheCounters *counted; // of the request in hand
    LineNote notes[];       // beside the lines
};

CacheHooks *cache_hooks_create(NodeHooks *node, size_t lines) {
    CacheHooks *hooks = allocate(1, sizeof(CacheHooks) + lines * sizeof(LineNote));
    LanesimUnit unit = node->instances.items->node.unit;
    hooks->node = node;
    hooks->level = unit == LANESIM_SM ? LEVEL_L1 : unit == LANESIM_L2 ? LEVEL_L2 : LEVEL_LLC;
    ARRAY_FOR_EACH(const Instance, instance, &node->instances) {
        hooks->prefetcher = instance->policy.hooks->prefetch ? instance : hooks->prefetcher;
        hooks->bypasser = instance->policy.hooks->bypass ? instance : hooks->bypasser;
    }
    return hooks;
}

LanesimRequest request_of_message(const HookHost *host, const Message *message) {
    LanesimRequest request = {.origin.sm = LANESIM_NONE,
                              .address = message->line * LINE_BYTES,
                              .sectors = (uint8_t)sectors_touched(message->words),
                              .is_fill = message->kind == MESSAGE_DATA,
                              .kind = message->kind == MESSAGE_WRITE     ? LANESIM_STORE
                                      : message->token == PREFETCH_TOKEN ? LANESIM_PREFETCH_REQUEST
                                                                         : LANESIM_LOAD};
    if (message->requester != NO_REQUESTER) {
        const SentRequest *sent = pool_at(&host->sent[message->requester], message->token);
        request.origin = sent->origin;
        request.kind = sent->kind;
    }
    return request;
}

void cache_hooks_take(const Cache *cache, LanesimRequest request, uint32_t set, Counters *counters,
                      Tick now) {
    CacheHooks *hooks = cache->hooks;
    request.set = set;
    hooks->node->request = request;
    hooks->counted = counters ? &counters->caches[hooks->level] : NULL;
    hooks_serve(hooks->node, counters, cycle_at(now));
}

void cache_hooks_take_message(const Cache *cache, const Message *message, uint32_t set,
                              Counters *counters, Tick now) {
    cache_hooks_take(cache, request_of_message(cache->hooks->node->host, message), set, counters,
                     now);
}

// Time stands still for these.
void cache_hooks_take_untimed(const Cache *cache, uint64_t line, WordMask words, uint32_t set) {
    LanesimRequest request = {.origin.sm = LANESIM_NONE,
                              .address = line * LINE_BYTES,
                              .sectors = (uint8_t)sectors_touched(words),
                              .kind = LANESIM_UNTIMED};
    cache_hooks_take(cache, request, set, NULL, ticks_of(cache->replacement->node.cycle));
}

static const CacheLine *line_in_hand(const Cache *cache) {
    return cache_peek(cache, cache->request->set, cache->request->address / LINE_BYTES);
}

static LineNote *note_of(const Cache *cache, const CacheLine *entry) {
    return &cache->hooks->notes[entry - cache->lines];
}

// Only an L1 can answer from part of a sector.
LanesimOutcome cache_hooks_foresee(const Cache *cache, const MissTable *misses, WordMask words) {
    const CacheLine *entry = line_in_hand(cache);
    WordMask valid = entry ? entry->words : 0;
    if (cache->request->kind == LANESIM_STORE)
        return valid ? LANESIM_HIT : LANESIM_MISS;
    if (cache->hooks->level != LEVEL_L1)
        valid = words_of_sectors(sectors_filled(valid));
    SectorMask missing = sectors_touched(words & ~valid);
    return !missing ? LANESIM_HIT
           : missing & ~misses_pending(misses, cache->request->address / LINE_BYTES)
               ? LANESIM_MISS
               : LANESIM_PENDING;
}

// Returns how many of the prefetched sectors are wanted, and takes those out.
static unsigned claim(uint8_t *prefetched, SectorMask wanted) {
    unsigned count = count_sectors(*prefetched & wanted);
    *prefetched &= (uint8_t)~wanted;
    return count;
}

void cache_hooks_tell_access(const Cache *cache, const MissTable *misses, LanesimOutcome outcome) {
    const LanesimRequest *request = cache->request;
    const CacheLine *entry = outcome == LANESIM_UNCACHED ? NULL : line_in_hand(cache);
    if (entry && outcome == LANESIM_HIT)
        note_of(cache, entry)->was_reused = true;
    if (request->kind != LANESIM_STORE && outcome != LANESIM_UNCACHED) {
        uint8_t *coming = misses_prefetched(misses, request->address / LINE_BYTES);
        unsigned late = coming ? claim(coming, request->sectors) : 0;
        cache->hooks->counted->useful_late += late;
        cache->hooks->counted->useful +=
            late + (entry ? claim(&note_of(cache, entry)->prefetched, request->sectors) : 0);
    }
    HOOKS_TELL(cache->hooks->node, access, request, outcome)
}

uint32_t cache_hooks_list_prefetches(const Cache *cache, LanesimOutcome outcome,
                                     LanesimPrefetch list[LANESIM_MOST_PREFETCHES]) {
    const Instance *prefetcher = cache->hooks->prefetcher;
    if (!prefetcher || cache->request->kind != LANESIM_LOAD || outcome == LANESIM_UNCACHED)
        return 0;
    for (size_t i = 0; i < LANESIM_MOST_PREFETCHES; i++)
        list[i] = (LanesimPrefetch){0};
    uint32_t count =
        prefetcher->policy.hooks->prefetch(&prefetcher->node, cache->request, outcome, list);
    if (count > LANESIM_MOST_PREFETCHES) {
        instance_fail(prefetcher, "listed %u prefetches, but the list holds %d", count,
                      LANESIM_MOST_PREFETCHES);
        return 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (list[i].sectors && list[i].sectors <= EVERY_SECTOR)
            continue;
        instance_fail(prefetcher,
                      "listed a prefetch whose sectors are 0x%x, but they must be from 0x1 to 0x%x",
                      list[i].sectors, EVERY_SECTOR);
        return 0;
    }
    return count;
}

SectorMask cache_hooks_begin_prefetch(const Cache *cache, MissTable *misses,
                                      const Message *prefetch, uint32_t set, uint64_t fetch_size) {
    const CacheLine *entry = cache_peek(cache, set, prefetch->line);
    SectorMask known =
        (entry ? sectors_filled(entry->words) : 0) | misses_pending(misses, prefetch->line);
    SectorMask fetched =
        widen_sectors(sectors_touched(prefetch->words) & ~known, fetch_size) & ~known;
    if (fetched)
        misses_prefetch(misses, prefetch, fetched);
    cache->hooks->counted->prefetched += count_sectors(fetched);
    return fetched;
}

bool cache_hooks_bypasses(const Cache *cache) {
    const Instance *bypasser = cache->hooks->bypasser;
    return bypasser && cache->request->kind == LANESIM_LOAD && !line_in_hand(cache) &&
           bypasser->policy.hooks->bypass(&bypasser->node, cache->request);
}

void cache_hooks_tell_fill(const Cache *cache, const MissTable *misses, const CacheLine *entry) {
    const LanesimRequest *request = cache->request;
    uint8_t *coming = misses_prefetched(misses, request->address / LINE_BYTES);
    if (entry)
        note_of(cache, entry)->prefetched |= *coming & request->sectors;
    claim(coming, request->sectors);
    HOOKS_TELL(cache->hooks->node, fill, request)
}

void cache_hooks_replace(const Cache *cache, const CacheLine *entry, const CacheLine *evicted) {
    LineNote *note = note_of(cache, entry);
    if (evicted) {
        LanesimEviction eviction = {note->origin, evicted->line * LINE_BYTES, note->was_reused,
                                    evicted->dirty != 0};
        HOOKS_TELL(cache->hooks->node, evict, &eviction)
    }
    *note = (LineNote){.origin = cache->request->origin};
}
