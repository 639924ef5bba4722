// A recorded warp, taken apart into its lanes. It keeps the records from the oldest that some lane
// has yet to run to the first that shows where every lane goes next.
//
// Lanes may run in any order, except that a collective keeps the lanes that it had, that a lane
// leaves a barrier only when all that had come to it have, and that what other warps can see keeps
// its order.
#pragma once

#include "sim/simt/graph.h"

typedef struct {
    uint32_t node;
    uint32_t active, guard, addressed;
    uint32_t left; // the lanes that have yet to run it
    uint8_t operand_count, space;
    bool strided;
    uint64_t data; // the position of its operands, and then its addresses
} KeptRecord;

// Positions count from the warp's start. Set the first three, and leave the rest zero.
typedef struct {
    const FlowGraph *graph;
    const SourceOps *ops;
    SourceWarp *warp;
    ARRAY(KeptRecord) records;
    ARRAY(uint64_t) data;
    uint64_t first_record, first_data; // that are still kept
    uint64_t oldest, oldest_ordered;   // no record before these has lanes left
    uint64_t next[WARP_LANES];         // the record of each placed lane
    LaneMask placed, exited, synced;
    bool ended;
} Window;

// `places` must be as the last call left it, but for `held`.
void window_locate(Window *window, LanePlaces *places);
// Runs those of `lanes` that have the same record as the lowest.
void window_issue(Window *window, LaneMask lanes, LanePlaces *places, Record *record);
// The lanes that had the collective that `lane` is at.
LaneMask window_company(const Window *window, unsigned lane);
void window_free(Window *window);
