// Code uses shuffles, votes and the like with no barrier wherever the compiler knows that its own
// regions have brought the lanes together. A policy may not have. So a lane that comes to such a
// collective waits for those that the regions would have brought along.
#pragma once

#include "sim/simt/graph.h"

// A lane's progress within one region. Lanes that the regions keep together have equal ones, and
// from the outermost in they order the lanes in time.
typedef struct {
    uint32_t name;
    uint32_t closed;    // regions directly inside it
    uint32_t strangers; // lanes that are known to have gone another way in it
} Level;

typedef ARRAY(Level) Levels;

// Set the graph, and leave the rest zero.
typedef struct {
    const FlowGraph *graph;
    Level outermost[WARP_LANES];
    Levels inner[WARP_LANES];
    LaneMask yielded; // regions do not wait for these
    LaneMask syncing; // have come to a barrier, and not yet been let go
} Cohorts;

// Call after each instruction, with a view that holds only the lanes that the program does.
void cohorts_follow(Cohorts *cohorts, const LanesimWarp *view, LanesimIssued issued);
// The other lanes that must wait. It always leaves some free, if any were.
LaneMask cohorts_held(Cohorts *cohorts, const LanesimWarp *view);
void cohorts_free(Cohorts *cohorts);
