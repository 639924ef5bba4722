// What single instructions of SASS tell about whether a warp is whole.
#pragma once

#include "sim/simt/graph.h"

// Whether it is a warp barrier that may name only some lanes.
bool syncs_part_of_warp(const FlowGraph *graph, uint32_t node);
// Whether all the lanes of the warp wait for each other there.
bool joins_whole_warp(const FlowGraph *graph, uint32_t node);

// Whether the compiler lets only a whole warp come to it, as to BAR, SHFL and the MMAs.
bool needs_whole_warp(const FlowGraph *graph, uint32_t node);
// Whether it gathers lanes or finds out which are there. Where a warp may be split, the compiler
// puts one of these before any that needs it whole.
bool allows_for_split(const FlowGraph *graph, uint32_t node);
