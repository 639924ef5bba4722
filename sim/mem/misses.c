#include "sim/mem/misses.h"

#include <assert.h>
#include <string.h>

typedef struct {
    uint64_t line;
    SectorMask pending;
    uint32_t next;
    uint32_t first_waiter, last_waiter;
} MissedLine;

typedef struct {
    Message request;
    SectorMask needed;
    uint32_t next;
} Waiter;

void misses_init(MissTable *table, uint64_t most_lines) {
    uint32_t bucket_count = (uint32_t)min_u64(2 * most_lines, 4096);
    *table = (MissTable){NEW_ARRAY(uint32_t, bucket_count), bucket_count, POOL_OF(MissedLine),
                         POOL_OF(Waiter)};
    memset(table->buckets, 0xff, bucket_count * sizeof *table->buckets);
}

void misses_free(MissTable *table) {
    free(table->buckets);
    pool_free(&table->lines);
    pool_free(&table->waiters);
}

static MissedLine *line_at(const MissTable *table, uint32_t index) {
    return pool_at(&table->lines, index);
}

static Waiter *waiter_at(const MissTable *table, uint32_t index) {
    return pool_at(&table->waiters, index);
}

static uint32_t *bucket_of(const MissTable *table, uint64_t line) {
    return &table->buckets[hash_below(scramble(line), table->bucket_count)];
}

// The link that holds the line's index, or NO_INDEX if it is not there.
static uint32_t *link_to(const MissTable *table, uint64_t line) {
    uint32_t *link = bucket_of(table, line);
    while (*link != NO_INDEX && line_at(table, *link)->line != line)
        link = &line_at(table, *link)->next;
    return link;
}

void misses_prefetch(const MissTable *table, uint64_t line) {
    uint32_t index = *bucket_of(table, line);
    if (index != NO_INDEX)
        __builtin_prefetch(line_at(table, index));
}

SectorMask misses_pending(const MissTable *table, uint64_t line) {
    uint32_t index = *link_to(table, line);
    return index == NO_INDEX ? 0 : line_at(table, index)->pending;
}

void misses_wait(MissTable *table, const Message *request, SectorMask needed, SectorMask fetched) {
    uint32_t index = *link_to(table, request->line);
    if (index == NO_INDEX) {
        uint32_t *bucket = bucket_of(table, request->line);
        index = pool_take(&table->lines);
        *line_at(table, index) = (MissedLine){request->line, 0, *bucket, NO_INDEX, NO_INDEX};
        *bucket = index;
    }
    MissedLine *missed = line_at(table, index);
    missed->pending |= fetched;
    uint32_t waiter = pool_take(&table->waiters);
    *waiter_at(table, waiter) = (Waiter){*request, needed, NO_INDEX};
    if (missed->first_waiter == NO_INDEX)
        missed->first_waiter = waiter;
    else
        waiter_at(table, missed->last_waiter)->next = waiter;
    missed->last_waiter = waiter;
}

void misses_fill(MissTable *table, const Message *fill,
                 void (*satisfied)(void *context, const Message *request), void *context) {
    uint32_t *link = link_to(table, fill->line);
    assert(*link != NO_INDEX);
    MissedLine *missed = line_at(table, *link);
    SectorMask arrived = sectors_touched(fill->words);
    for (uint32_t *next = &missed->first_waiter; *next != NO_INDEX;) {
        uint32_t index = *next;
        Waiter *waiter = waiter_at(table, index);
        waiter->needed &= ~arrived;
        if (waiter->needed) {
            missed->last_waiter = index;
            next = &waiter->next;
            continue;
        }
        *next = waiter->next;
        waiter->request.time = fill->time;
        satisfied(context, &waiter->request);
        pool_give_back(&table->waiters, index);
    }
    missed->pending &= ~arrived;
    if (!missed->pending) {
        pool_give_back(&table->lines, *link);
        *link = missed->next;
    }
}
