// The time that a kernel loses at its end, while the GPU empties.
#pragma once

#include "sim/chip/chip.h"
#include "sim/stats/limiter.h"

typedef struct {
    double waves;      // clusters, over those that fit at once
    double places;     // for blocks on an SM
    double longest;    // cluster, over the mean
    double starvation; // see measure_starvation
    Load load;
} Ending;

// Both are in waves: the time that the steady pace takes over as many blocks as are resident.
typedef struct {
    double length, uncertainty;
} Tail;

Tail foretell_tail(Ending ending);

// A scheduler may favour some warps, and the rest then finish late with little company. Returns the
// share of a wave that this adds. Call it while the first blocks are still running.
double measure_starvation(const Chip *chip);
