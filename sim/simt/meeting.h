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
    uint32_t *regions;  // For each branch, the opener of the first region that joins its sides.
    bool *full_syncs;   // The syncs that every lane of the warp comes to.
    bool *split_checks; // The nodes beyond which the compiler has allowed for a split warp.
    Reach before_sync, before_end, before_return; // The nodes that lead to each of those.
    Reach search;
} MeetingFinder;

// The graph must have been built from the text of the code.
void meeting_finder_init(MeetingFinder *finder, const FlowGraph *graph);
void meeting_finder_free(MeetingFinder *finder);

Meeting find_meeting(MeetingFinder *finder, uint32_t branch);

// Whether the code is right only if the branch never splits a warp: only some lanes would come to
// an instruction that needs them all. The compiler and the author know more than the code shows.
bool is_taken_for_uniform(MeetingFinder *finder, uint32_t branch, Meeting meeting);
