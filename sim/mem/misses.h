// The lines that a cache has asked for, and the requests that wait for each.
#pragma once

#include "sim/base/pool.h"
#include "sim/engine/network.h"

typedef struct {
    uint32_t *buckets; // chains of lines
    uint32_t bucket_count;
    Pool lines, waiters;
} MissTable;

void misses_init(MissTable *table);
void misses_free(MissTable *table);

// These tell the host that the line is about to be looked up. The second reads what the first
// fetches.
void misses_warm_bucket(const MissTable *table, uint64_t line);
void misses_warm_line(const MissTable *table, uint64_t line);

// The sectors of `line` that are on their way.
SectorMask misses_pending(const MissTable *table, uint64_t line);

// Makes `request` wait for the sectors `needed`, and notes that `fetched` are now on their way too.
void misses_wait(MissTable *table, const Message *request, SectorMask needed, SectorMask fetched);

// Notes that a prefetch has asked for sectors that nothing waits for.
void misses_prefetch(MissTable *table, const Message *prefetch, SectorMask fetched);
// Those of a line's sectors, for the caller to take from; NULL if none of the line is on its way.
uint8_t *misses_prefetched(const MissTable *table, uint64_t line);

// Gives each request that now has all it needs to `satisfied`, oldest first, with the time of
// `fill`. That function must not add to the table. Returns how long the line had its entry, if
// this frees that; else 0.
Tick misses_fill(MissTable *table, const Message *fill,
                 void (*satisfied)(void *context, const Message *request), void *context);

bool misses_at_rest(const MissTable *table);
