// Reads a cache's mailbox some messages ahead of the cache itself. Its tags and its table of misses
// have left the host's cache since its last window, and asking for them early hides the wait.
#pragma once

#include "sim/base/vectors.h"
#include "sim/mem/cache.h"
#include "sim/mem/misses.h"

enum { LOOKAHEAD = 8 }; // messages

// Where a line belongs: the number of its home, if the cache is a slice, and its set in this cache.
typedef struct {
    uint32_t home, set;
} Position;

// It lasts for one window, in which nothing is added to the mailbox.
typedef struct {
    Mailbox *mailbox;
    const Cache *cache;
    const MissTable *misses;
    const void *node;
    Tick until;
    unsigned taken, seen;
    Position positions[LOOKAHEAD];
} Lookahead;

typedef Position Locator(const void *node, uint64_t line);

INLINED void lookahead_fill(Lookahead *ahead, Locator *locate) {
    const Mailbox *mailbox = ahead->mailbox;
    uint32_t end = (uint32_t)min_u64(mailbox->end, mailbox->first + LOOKAHEAD);
    for (uint32_t next = mailbox->first + (ahead->seen - ahead->taken);
         next < end && mailbox->items[next].time < ahead->until; next++) {
        Position position = locate(ahead->node, mailbox->items[next].line);
        ahead->positions[ahead->seen++ % LOOKAHEAD] = position;
        cache_prefetch(ahead->cache, position.set);
        misses_warm_bucket(ahead->misses, mailbox->items[next].line);
    }
}

// The message must arrive before the window's end.
INLINED Message lookahead_take(Lookahead *ahead, Locator *locate, Position *position) {
    Mailbox *mailbox = ahead->mailbox;
    if (ahead->seen - ahead->taken > LOOKAHEAD / 4)
        misses_warm_line(ahead->misses, mailbox->items[mailbox->first + LOOKAHEAD / 4].line);
    *position = ahead->positions[ahead->taken++ % LOOKAHEAD];
    Message message = mailbox_take(mailbox);
    lookahead_fill(ahead, locate);
    return message;
}
