// What the analytical model says of one launch.
#pragma once

#include "sim/stats/counters.h"
#include "sim/stats/energy.h"

#include <stdbool.h>

// Times are in nanoseconds.
typedef struct {
    bool is_known;
    Cycle cycles;
    double time, launch;
    double latency;               // what the blocks would take if nothing made them queue
    double needs[RESOURCE_COUNT]; // each one's work; for those of an SM, in the busiest
    double sm_balance;            // the mean SM's work over the busiest one's
    double roofline;
    bool roofline_is_dram;
    double operations, distinct_bytes; // what that is from
    double waves;
    double share_read;       // of its blocks
    double l1_hits, l2_hits; // shares of the sectors that are read
    double dram_bytes;
    double hertz;
    Energy energy;
} Estimate;

// Something that takes time, in nanoseconds. The name is one that `limiter` can have.
typedef struct {
    const char *name, *what;
    double time;
} Need;
