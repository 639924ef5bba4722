// Where the compiler has the lanes of a branch meet again.
#pragma once

#include "sim/simt/reach.h"
#include "sim/stats/flow_result.h"

typedef struct {
    uint32_t node;   // at which they wait for each other, or NO_NODE
    uint32_t region; // the instruction that opened it, if that is a region's end; or NO_NODE
    Placing placing;
} Meeting;

// The graph must have been built from the text of the code.
Meeting find_meeting(Reach *reach, uint32_t branch);

// Whether it is a warp barrier that may name only some lanes.
bool syncs_part_of_warp(const FlowGraph *graph, uint32_t node);
