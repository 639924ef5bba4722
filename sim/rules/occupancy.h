// How many blocks of a kernel an SM holds at once.
#pragma once

#include "sim/config/config.h"
#include "sim/stats/result.h"

typedef struct {
    uint64_t threads, lanes;
    uint64_t registers; // for each thread
    uint64_t shared_bytes;
} BlockDemand;

// `blocks` is 0 if not even one fits.
Occupancy compute_occupancy(const Config *config, BlockDemand demand);

// Adds why a block does not fit, with the key to change.
void explain_misfit(const Config *config, BlockDemand demand, OccupancyLimit limit, Text *text);
