// The load/store unit. Each sub-core queues its memory instructions and works out their addresses
// at its own pace; a pipe then takes them, oldest first, through shared memory or the L1. Those two
// have one pipe between them, or one each.
#pragma once

#include "isa/cache_policy.h"
#include "sim/core/program.h"
#include "sim/mem/l1.h"
#include "sim/source/source.h"

typedef struct Warp Warp;
typedef struct Sm Sm;
typedef struct SmGrid SmGrid;

typedef struct {
    Warp *warp;
    const Op *op;
    Cycle issued;
    Cycle ready; // when its addresses are
    Space space;
    SlotId counted_in[COUNTER_COUNT]; // 0 for a counter that does not count it
    unsigned passes;
    CachePolicy policy;
    uint64_t remote_bytes; // in another block's shared memory
    ARRAY(LineAccess) lines;
} QueuedAccess;

typedef struct {
    QueuedAccess *ring;
    unsigned first, count;
    Cycle first_ready; // NEVER if it is empty
    Tick address_unit_free;
} AccessQueue;

typedef struct {
    Unit unit;
    AccessQueue *queues; // by sub-core
    Cycle due, free;
    // The instruction in the pipe, if a full L1 has stopped it part way.
    AccessQueue *stopped;
    uint32_t stopped_token;
    size_t lines_done;
} AccessPipe;

// Loads that have yet to return, and will in this order: a list of tokens.
typedef struct {
    uint32_t first, last;
    Cycle last_returned;
} ReturnQueue;

typedef struct {
    Sm *sm;
    const Config *config;
    L1 l1;
    AccessPipe main, shared; // the second is idle without shared.own_pipe
    Pool pending;            // instructions whose lines have not all come back
    Tick lent_until;         // to bulk copies
    Tick operands_until;     // when the MMAs issued so far will have read theirs
    ReturnQueue *return_queues;
} Lsu;

void lsu_init(Lsu *lsu, Sm *sm, NodeHooks *hooks);
void lsu_free(Lsu *lsu);

// The sub-core's queue must have room.
void lsu_submit(Lsu *lsu, Warp *warp, const Op *op, const Record *record, Cycle now);

// The tensor pipe or the TMA unit takes its turn at the banks. Returns when it has had its bytes.
Cycle lsu_read_operand(Lsu *lsu, const SmGrid *grid, uint64_t bytes, Cycle now);
Cycle lsu_copy_in_bulk(Lsu *lsu, const SmGrid *grid, uint64_t bytes, Cycle now);

// Takes the replies that are due, then starts the next instruction if it can.
void lsu_step(Lsu *lsu, Cycle now);

static inline Cycle lsu_due(const Lsu *lsu) {
    return min_u64(min_u64(lsu->main.due, lsu->shared.due), l1_due(&lsu->l1));
}

bool lsu_at_rest(const Lsu *lsu);
