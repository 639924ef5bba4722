// Goes through a launch with no timing.
#pragma once

#include "sim/mem/memory_system.h"
#include "sim/trace/turns.h"

// Counts its instructions, warps and blocks, and leaves the global memory that it touches in L2,
// unless `memory` is NULL.
bool run_untimed(Source *source, MemorySystem *memory, unsigned threads, Counters *counters);

// Executes the clusters that are open and those after them. Counts the latter's warps and blocks.
bool finish_untimed(Source *source, OpenClusters *open, unsigned threads, Tally *tallies,
                    Counters *counters);
