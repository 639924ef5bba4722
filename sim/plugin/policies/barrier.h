// The state of the barrier policy, for those that build on it.
#pragma once

#include "isa/regions.h"
#include "sim/plugin/built_in.h"

typedef struct {
    Regions regions;
    uint32_t waiting, yielded;
    uint32_t count;
    uint32_t paths[LANESIM_LANES]; // the one that ran last, and then the rest from the oldest
} BarrierPaths;

// The path that would run, if only `among` could.
LaneMask barrier_pick_among(const BarrierPaths *paths, const LanesimWarp *warp, LaneMask among);
void barrier_follow(const LanesimNode *node, const LanesimWarp *warp, LanesimIssued issued);
