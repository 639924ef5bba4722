// The regions that one warp has open, oldest first.
#pragma once

#include "isa/flow.h"

enum { MOST_REGIONS = 64 }; // the oldest is forgotten to make room

typedef struct {
    uint32_t name;
    uint32_t lanes;   // that are inside
    uint32_t arrived; // those of them that have come to its end
} OpenRegion;

// All zero when there are none.
typedef struct {
    uint32_t count;
    OpenRegion items[MOST_REGIONS];
} Regions;

// Follows the enabled lanes of an instruction.
void regions_follow(Regions *regions, Flow flow, LaneMask enabled);
// The lanes that have arrived at one region's end leave it.
void regions_release(Regions *regions, uint32_t index);
