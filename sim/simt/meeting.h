// Where the compiler has the lanes of a branch meet again.
#pragma once

#include "sim/simt/reach.h"
#include "sim/stats/flow_result.h"

typedef struct {
    uint32_t node;   // at which they wait for each other, or NO_NODE
    uint32_t region; // the instruction that opened it, if that is a region's end; or NO_NODE
    Placing placing;
    // The fewest instructions from the post-dominator to `node`, which each side runs for itself.
    uint32_t repeated;
} Meeting;

// What is found once for a graph, so that each branch needs only a short search.
typedef struct {
    const FlowGraph *graph;
    uint32_t *regions; // For each branch, the opener of the first region that joins its sides.
    bool *full_syncs;  // The barriers that every lane of the warp comes to.
    Reach before_sync, before_end, before_return; // The nodes that lead to each of those.
    Reach search;
} MeetingFinder;

// The graph must have been built from the text of the code.
void meeting_finder_init(MeetingFinder *finder, const FlowGraph *graph);
void meeting_finder_free(MeetingFinder *finder);

Meeting find_meeting(MeetingFinder *finder, uint32_t branch);

// Whether it is a warp barrier that may name only some lanes.
bool syncs_part_of_warp(const FlowGraph *graph, uint32_t node);
