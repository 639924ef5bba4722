// What splitting costs a warp. It looks only at the active masks, and so holds for any vendor and
// any policy. A lane that is idle is charged to the newest split that parted it from those that
// run.
#pragma once

#include "isa/regions.h"
#include "sim/core/program.h"

// Lanes that last ran together, and the instruction at which they did.
typedef struct {
    LaneMask lanes;
    const Op *op;
    Cycle since;
    bool parted;
} LaneGroup;

typedef struct {
    LaneMask active;
    unsigned active_count;
    uint64_t issued; // with those lanes
    const Op *last;
    Cycle since;
    ARRAY(LaneGroup) splits; // that have not been undone, oldest first
    ARRAY(LaneGroup) idle;
    Regions *regions; // NULL until one opens
} Divergence;

// It must be all zero, or have been used before.
void divergence_begin(Divergence *divergence, LaneMask live, Cycle now);
void divergence_free(Divergence *divergence);
// The warp goes on with other lanes, at `op`; or with none, when it ends.
void divergence_switch(Divergence *divergence, const Op *op, LaneMask active, LaneMask live,
                       Cycle now, Counters *counters);
void divergence_follow_regions(Divergence *divergence, const Op *op, LaneMask enabled,
                               Counters *counters);
