// A streaming multiprocessor: a node that takes blocks from the dispatcher and runs their warps.
// The blocks may belong to different grids.
#pragma once

#include "sim/core/program.h"
#include "sim/hooks/hooks.h"
#include "sim/mem/messages.h"
#include "sim/mem/mmu.h"
#include "sim/source/source.h"

typedef struct Sm Sm;

// What every SM must know to run the blocks of one grid. Messages name it by its owner. It changes
// only between windows of the SMs, except that each host thread makes and counts in its own
// program.
typedef struct {
    uint64_t serial; // from 1, and new for each grid
    Source *source;
    const Program *original;
    Program *programs; // by shard; `ops` is NULL until one is needed
    Occupancy occupancy;
    WarpSpan *spans;              // NULL, or one for each warp of the launch
    EventLog *logs;               // NULL, or one for each SM
    Tick ticks_per_shared_sector; // see l1_begin_grid
    const Routes *routes;
    // When the launches that it may overlap ended: 0 if there are none, NEVER while one runs.
    Cycle prior_done;
} SmKernel;

// `kernels` is indexed by owner, and must outlive the SM. The node still lacks its accounts.
Sm *sm_create(HookHost *host, Network *network, NodeId id, SmKernel *const *kernels);

static inline Node *sm_node(Sm *sm) {
    return (Node *)sm;
}

// From now on it pauses before an instruction that acts in order, and is then not due until it is
// resumed.
void sm_hold_stores(Sm *sm);
// Finishes the cycle in which it paused. False if it had not.
bool sm_resume(Sm *sm);

// Adds what it has not counted yet of a grid, as if all ended `now`.
void sm_add_counts(const Sm *sm, Owner owner, Cycle now, Counters *counters);

// For each of a sub-core's warps, the share of its life in which others have not held it back.
// Returns how many there are, at most MAX_SUBCORE_WARPS.
unsigned sm_warp_speeds(const Sm *sm, unsigned subcore, Cycle now, double *speeds);

// A plug-in starves a ready warp if it passes that over, or leaves every cycle unused, for this
// long.
enum { STARVATION_CYCLES = 1 << 16 };
uint64_t sm_count_starved(const Sm *sm, Owner owner);

// Brings its warps' sources up to the instructions that have issued, so that others can go on.
void sm_catch_up(Sm *sm);

typedef ARRAY(void *) BlockList; // of SourceBlock

// Adds the grid's blocks that it is running.
void sm_list_blocks(const Sm *sm, Owner owner, BlockList *blocks);
