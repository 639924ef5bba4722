#include "sim/mem/misses.h"

#include <assert.h>
#include <string.h>

// Passing over another line in a chain misses the host's cache, so chains are kept rare.
enum { FIRST_BUCKETS = 256, BUCKETS_FOR_A_LINE = 8 };

typedef struct {
    Message request;
    SectorMask needed;
    uint32_t next;
} Waiter;

// Most lines have one waiter, so the first is kept here, even once it needs nothing.
typedef struct {
    Waiter first;
    SectorMask pending;
    uint32_t next;
    uint32_t last_waiter; // NO_INDEX if that is the first
    uint8_t prefetched;
    Tick since;
} MissedLine;

static void make_buckets(MissTable *table, uint32_t count) {
    table->buckets = memset(NEW_ARRAY(uint32_t, count), 0xff, count * sizeof *table->buckets);
    table->bucket_count = count;
}

void misses_init(MissTable *table) {
    *table = (MissTable){.lines = POOL_OF(MissedLine), .waiters = POOL_OF(Waiter)};
    make_buckets(table, FIRST_BUCKETS);
}

void misses_free(MissTable *table) {
    free(table->buckets);
    pool_free(&table->lines);
    pool_free(&table->waiters);
}

// Unlike pool_at, these know the size of an item when they are compiled.
static MissedLine *line_at(const MissTable *table, uint32_t index) {
    return (MissedLine *)table->lines.items + index;
}

static Waiter *waiter_at(const MissTable *table, uint32_t index) {
    return (Waiter *)table->waiters.items + index;
}

static uint32_t *bucket_of(const MissTable *table, uint64_t line) {
    return &table->buckets[hash_below(scramble(line), table->bucket_count)];
}

// The link that holds the line's index, or NO_INDEX if it is not there.
static uint32_t *link_to(const MissTable *table, uint64_t line) {
    uint32_t *link = bucket_of(table, line);
    while (*link != NO_INDEX && line_at(table, *link)->first.request.line != line)
        link = &line_at(table, *link)->next;
    return link;
}

static void add_buckets(MissTable *table) {
    uint32_t *old = table->buckets;
    uint32_t count = table->bucket_count;
    make_buckets(table, 2 * count);
    for (uint32_t *chain = old; chain < old + count; chain++) {
        while (*chain != NO_INDEX) {
            MissedLine *missed = line_at(table, *chain);
            uint32_t *bucket = bucket_of(table, missed->first.request.line);
            uint32_t rest = missed->next;
            missed->next = *bucket;
            *bucket = *chain;
            *chain = rest;
        }
    }
    free(old);
}

void misses_warm_bucket(const MissTable *table, uint64_t line) {
    host_prefetch(bucket_of(table, line));
}

void misses_warm_line(const MissTable *table, uint64_t line) {
    uint32_t index = *bucket_of(table, line);
    if (index == NO_INDEX)
        return;
    host_prefetch(line_at(table, index));
    host_prefetch(&line_at(table, index)->last_waiter);
}

SectorMask misses_pending(const MissTable *table, uint64_t line) {
    uint32_t index = *link_to(table, line);
    return index == NO_INDEX ? 0 : line_at(table, index)->pending;
}

static Waiter *add_line(MissTable *table, const Message *request, SectorMask fetched) {
    if (BUCKETS_FOR_A_LINE * pool_in_use(&table->lines) >= table->bucket_count)
        add_buckets(table);
    uint32_t index = pool_take(&table->lines);
    uint32_t *bucket = bucket_of(table, request->line);
    MissedLine *missed = line_at(table, index);
    missed->next = *bucket;
    *bucket = index;
    missed->pending = fetched;
    missed->last_waiter = NO_INDEX;
    missed->prefetched = 0;
    missed->since = request->time;
    return &missed->first;
}

static Waiter *add_waiter(MissTable *table, MissedLine *missed, SectorMask fetched) {
    uint32_t index = pool_take(&table->waiters);
    Waiter *last =
        missed->last_waiter == NO_INDEX ? &missed->first : waiter_at(table, missed->last_waiter);
    last->next = missed->last_waiter = index;
    missed->pending |= fetched;
    return waiter_at(table, index);
}

void misses_wait(MissTable *table, const Message *request, SectorMask needed, SectorMask fetched) {
    uint32_t index = *link_to(table, request->line);
    Waiter *waiter = index == NO_INDEX ? add_line(table, request, fetched)
                                       : add_waiter(table, line_at(table, index), fetched);
    message_copy(&waiter->request, request);
    waiter->needed = needed;
    waiter->next = NO_INDEX;
}

void misses_prefetch(MissTable *table, const Message *prefetch, SectorMask fetched) {
    if (*link_to(table, prefetch->line) == NO_INDEX)
        misses_wait(table, prefetch, 0, fetched);
    MissedLine *missed = line_at(table, *link_to(table, prefetch->line));
    missed->pending |= fetched;
    missed->prefetched |= (uint8_t)fetched;
}

uint8_t *misses_prefetched(const MissTable *table, uint64_t line) {
    uint32_t index = *link_to(table, line);
    return index == NO_INDEX ? NULL : &line_at(table, index)->prefetched;
}

// Returns whether it needs nothing more.
static bool deliver(Waiter *waiter, const Message *fill,
                    void (*satisfied)(void *context, const Message *request), void *context) {
    waiter->needed &= ~sectors_touched(fill->words);
    if (waiter->needed)
        return false;
    waiter->request.time = fill->time;
    satisfied(context, &waiter->request);
    return true;
}

Tick misses_fill(MissTable *table, const Message *fill,
                 void (*satisfied)(void *context, const Message *request), void *context) {
    uint32_t *link = link_to(table, fill->line);
    assert(*link != NO_INDEX);
    MissedLine *missed = line_at(table, *link);
    if (missed->first.needed)
        deliver(&missed->first, fill, satisfied, context);
    missed->last_waiter = NO_INDEX;
    for (uint32_t *next = &missed->first.next; *next != NO_INDEX;) {
        uint32_t index = *next;
        Waiter *waiter = waiter_at(table, index);
        if (deliver(waiter, fill, satisfied, context)) {
            *next = waiter->next;
            pool_give_back(&table->waiters, index);
        } else {
            missed->last_waiter = index;
            next = &waiter->next;
        }
    }
    missed->pending &= ~sectors_touched(fill->words);
    if (missed->pending)
        return 0;
    pool_give_back(&table->lines, *link);
    *link = missed->next;
    return fill->time - missed->since;
}

bool misses_at_rest(const MissTable *table) {
    return !pool_in_use(&table->lines) && !pool_in_use(&table->waiters);
}
