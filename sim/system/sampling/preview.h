// How much work a launch has, from running a few of its clusters with no timing and no effect.
#pragma once

#include "sim/system/sampling/accesses.h"

// The counts are estimates for the whole launch.
typedef struct {
    Tally *tallies; // by instruction
    // By instruction: those of loops that poll an mbarrier. How often they run depends on timing,
    // so they are not work.
    bool *polls;
    uint64_t executed, work, global_sectors;
    // The sectors between the extremes of each instruction's loads; UINT64_MAX if not known.
    uint64_t span;
    Ranges loaded, stored, touched;
    uint64_t longest_warp;             // in instructions, of those that it ran; 0 for a trace
    uint64_t costs[COSTS_OF_ACCESSES]; // of the clusters that it ran, and not of the whole launch
    double error;                      // of the number executed, as a fraction
    double longest;                    // cluster, over the mean
    uint64_t groups;                   // of clusters with the same control flow
    bool is_rough;                     // going on would tell the work better
    bool pools_work;                   // its blocks take work from one queue, and so end together
    bool lost_patience;                // it failed because a cluster did not end
} Preview;

typedef enum {
    PREVIEW_TO_RECOGNISE, // runs the same clusters of every launch of one shape
    PREVIEW_TO_COUNT,     // goes on until the work is known
} PreviewDepth;

// `resident` clusters run at once. False, with nothing to free, if that cannot be told.
bool preview_launch(const Config *config, Source *source, uint64_t resident, PreviewDepth depth,
                    Preview *preview);
// For a launch that knows its total. What the preview was out by counts towards its error.
void preview_match_total(Preview *preview, const Launch *launch);
// The instructions in `tallies`, other than polls.
uint64_t preview_work_in(const Preview *preview, const Tally *tallies, size_t count);
void preview_free(Preview *preview);
