// A streaming multiprocessor: a node that takes blocks from the dispatcher and runs their warps.
#pragma once

#include "sim/core/program.h"
#include "sim/mem/network.h"
#include "sim/trace/source.h"

typedef struct Sm Sm;

// The running kernel. Its owner changes it only while all SMs are idle.
typedef struct {
    uint64_t serial; // from 1, and new for each kernel
    Source *source;
    Program program;
    Occupancy occupancy;
    WarpSpan *spans;              // NULL, or one for each warp of the launch
    Tick ticks_per_shared_sector; // see l1_begin_kernel

    // The SMs move these.
    Cycle last_write_done;
    Cycle next_released; // when every block had let a dependent kernel start, or had ended
    Cycle last_awaited;  // when a warp first waited for the kernel before
} SmKernel;

Sm *sm_create(const Config *config, Network *network, NodeId node, SmKernel *kernel,
              Counters *counters);
void sm_free(Sm *sm);

// Runs every cycle that starts before `until`, and returns when it is next due.
Tick sm_run(Sm *sm, Tick until);

// Forgets cached instructions.
void sm_flush(Sm *sm);

// Adds its last counts, and checks that nothing is outstanding.
void sm_end_kernel(Sm *sm);

// For a kernel that has been given up: hands its blocks back to the source.
void sm_abandon_kernel(Sm *sm);

// Adds a line for each resident warp, while `*lines_left` lasts. Returns how many are resident.
uint64_t sm_describe_warps(const Sm *sm, unsigned *lines_left, Text *text);
