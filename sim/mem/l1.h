// An SM's data cache and its ports on the crossbar: sectored, write-through, filled on return, with
// a bound on the requests that are outstanding.
#pragma once

#include "sim/mem/layout.h"
#include "sim/mem/misses.h"
#include "sim/mem/mmu.h"
#include "sim/mem/write_queue.h"

// Who is told of the end of each access that was left pending.
typedef struct {
    void (*loaded)(void *context, uint32_t token, Cycle when);
    void (*written)(void *context, uint32_t token, Cycle when);
    void (*bulk_answered)(void *context, uint32_t token, unsigned sectors, Cycle when);
    void (*fetched)(void *context, uint32_t token, Cycle when);
    void *context;
} L1Client;

// How long each of an L1's ports has been busy for one owner.
typedef struct {
    Tick in, out, write;
} PortTimes;

typedef struct {
    const Config *config;
    Layout layout;
    const Node *node; // its SM
    Mailbox *replies;
    uint32_t partition;
    L1Client client;
    Cache cache;
    MissTable misses;
    WriteQueue writes;
    const Routes *routes;
    Tlb tlb;
    uint64_t carveout;
    Cycle write_interval;
    Cycle write_due, write_free; // when the next of those will leave, and may
    uint64_t reads_outstanding, writes_outstanding;
    Tick ticks_per_sector_in, ticks_per_sector_out, ticks_per_bulk_sector;
    Tick in_free, out_free; // when each port is next free
    Tick ticks_per_shared_sector, share_free;
    // With plug-ins; otherwise these are NULL. Its client then sets the origin before each request.
    Pool *sent;
    LanesimOrigin *origins_of_writes; // beside the queue's ring
    LanesimOrigin origin;
    PortTimes busy[OWNERS];
} L1;

typedef enum {
    L1_DONE,
    L1_PENDING, // the client will hear of it
    L1_FULL,    // nothing was done; try again after a reply has come or a write has left
} L1Outcome;

// The owner of a request, and the token by which the client knows it.
typedef struct {
    Owner owner;
    uint32_t token;
    uint8_t flags;   // of its messages
    uint8_t repeats; // how many times an atomic updates each of its elements; otherwise 0
} Requester;

// The instances of an SM's policies, which its L1 shares.
NodeHooks *l1_hooks(HookHost *host, NodeId sm);
void l1_init(L1 *l1, NodeHooks *hooks, const Node *node, L1Client client);
void l1_free(L1 *l1);

// L1s are not coherent, so each grid starts with them empty. `ticks_per_shared_sector` is 0, or
// holds reads and writes together to what SMs that are not simulated leave of the memory's
// bandwidth.
void l1_begin_grid(L1 *l1, Owner owner, Tick ticks_per_shared_sector, const Routes *routes);
// Gives that many of its bytes to shared memory. A change empties it.
void l1_set_carveout(L1 *l1, uint64_t bytes);
void l1_invalidate(L1 *l1);

// `counted` gets the sectors and the hits. A load that bypasses neither looks in the cache nor
// fills it.
L1Outcome l1_access(L1 *l1, AccessKind kind, bool bypass, LineAccess access, Requester requester,
                    Cycle now, CachedAccessCounters *counted);

// The port out is kept for that many more sectors by the request that was last sent.
void l1_hold_port(L1 *l1, Owner owner, unsigned sectors);

// When all the writes that it has taken so far will have left, if none is held up.
Cycle l1_writes_gone(const L1 *l1);

// A request of a bulk copy, which only shares the ports. Its sender bounds how many are
// outstanding.
void l1_send_bulk(L1 *l1, AccessKind kind, LineAccess access, Requester requester, Cycle now);

// A read of a line of code or constants, which have their own way to the crossbar and no
// translation.
void l1_send_fetch(L1 *l1, uint64_t line, Owner owner, uint32_t token, Cycle when);

// Another SM's bulk copy has brought sectors through this one's port too.
void l1_take_multicast(L1 *l1, Owner owner, uint64_t sectors, Cycle now);

// The cycle in which the next reply gets through the port.
static inline Cycle l1_next_reply(const L1 *l1) {
    return cycle_at(max_u64(mailbox_next(l1->replies), l1->in_free));
}

static inline Cycle l1_due(const L1 *l1) {
    return min_u64(l1_next_reply(l1), l1->write_due);
}

void l1_receive(L1 *l1);

// Call at write_due.
void l1_send_write(L1 *l1);

// Tells the host what the replies before `until` will need.
void l1_prefetch(const L1 *l1, Tick until);
// The same for a line that is about to be accessed.
void l1_expect(const L1 *l1, uint64_t line);

bool l1_at_rest(const L1 *l1);
