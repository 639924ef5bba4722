// Hands a kernel's blocks to SMs, in order and at a finite rate, as places for them come free.
#pragma once

#include "sim/config/config.h"
#include "sim/mem/network.h"
#include "sim/stats/counters.h"
#include "sim/trace/source.h"

// A ring of SMs, with an entry for each free place.
typedef struct {
    ARRAY(NodeId) sms;
    size_t first, count;
} Places;

enum { MAX_PLACE_RINGS = 8 };

typedef struct {
    const Config *config;
    Network *network;
    NodeId node;
    Counters *counters;
    Source *source;
    uint64_t next_block;
    bool all_sent;
    uint64_t blocks_out, blocks_done;
    Places rings[MAX_PLACE_RINGS]; // one, or with launch.by_partition one for each
    uint64_t ring_count;
    ARRAY(size_t) next_in_excerpt; // by SM: the block to look from
    // For clusters, in place of the rings.
    ARRAY(uint64_t) free_in_sm, free_in_gpc;
    uint64_t next_gpc;
    Tick first_dispatch, next_dispatch;
    Tick last_end; // when word of a block's end last came
} Dispatcher;

void dispatcher_begin_kernel(Dispatcher *dispatcher, Source *source, uint64_t blocks_per_sm,
                             Cycle start);

// Does all that is due before `until`, and returns when it is next due.
Tick dispatcher_run(Dispatcher *dispatcher, Tick until);

// Hands the blocks that have ended back to the source, and sends no more.
void dispatcher_abandon_kernel(Dispatcher *dispatcher);

void dispatcher_free(Dispatcher *dispatcher);
