// A streaming multiprocessor: a node that takes blocks from the dispatcher and runs their warps.
#pragma once

#include "sim/core/program.h"
#include "sim/mem/network.h"
#include "sim/trace/source.h"

typedef struct Sm Sm;

// The running kernel, as the SMs of one host thread have it. Its owner changes it only while all
// SMs are idle.
typedef struct {
    uint64_t serial; // from 1, and new for each kernel
    Source *source;
    Program program;
    Occupancy occupancy;
    WarpSpan *spans;              // NULL, or one for each warp of the launch
    EventLog *logs;               // NULL, or one for each SM
    Tick ticks_per_shared_sector; // see l1_begin_kernel

    // The SMs move these.
    Cycle last_write_done;
    Cycle next_released; // when every block had let a dependent kernel start, or had ended
    Cycle last_awaited;  // when a warp first waited for the kernel before
} SmKernel;

Sm *sm_create(const Config *config, Network *network, NodeId node, SmKernel *kernel,
              Counters *counters);
void sm_free(Sm *sm);

// Gives an idle SM to another host thread.
void sm_move(Sm *sm, Network *network, SmKernel *kernel, Counters *counters);

// Runs every cycle that starts before `until`, and returns when it is next due. If its stores are
// held, it pauses before an instruction that acts in order, and then returns NEVER.
Tick sm_run(Sm *sm, Tick until, bool stores_held);

// Finishes the cycle in which it paused. False if it had not.
bool sm_resume(Sm *sm);

// Forgets cached instructions.
void sm_flush(Sm *sm);

// Adds what it has not counted yet, as if all ended `now`.
void sm_add_counts(const Sm *sm, Cycle now, Counters *counters);

// For each of a sub-core's warps, the share of its life in which others have not held it back.
// Returns how many there are, at most MAX_SUBCORE_WARPS.
unsigned sm_warp_speeds(const Sm *sm, unsigned subcore, Cycle now, double *speeds);

// Checks that nothing is outstanding.
void sm_end_kernel(Sm *sm);

typedef ARRAY(void *) BlockList; // of SourceBlock

// Adds those that it is running.
void sm_list_blocks(const Sm *sm, BlockList *blocks);

// Adds a line for each resident warp, while `*lines_left` lasts. Returns how many are resident.
uint64_t sm_describe_warps(const Sm *sm, unsigned *lines_left, Text *text);
