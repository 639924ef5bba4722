// What is counted of one static instruction when nothing is timed.
#pragma once

#include "isa/lanes.h"
#include "sim/base/vectors.h"

typedef struct {
    uint64_t executed, active_lanes, enabled_lanes;
    bool wants_records; // so a fast-forward stops before it
} Tally;

// For a caller that is compiled for hosts on which counting bits is one instruction.
INLINED void tally_add(Tally *tally, LaneMask active, LaneMask enabled) {
    tally->executed++;
    tally->active_lanes += (unsigned)__builtin_popcountll(active);
    tally->enabled_lanes += (unsigned)__builtin_popcountll(enabled);
}
