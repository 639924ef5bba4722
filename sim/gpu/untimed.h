// Goes through a launch with no timing.
#pragma once

#include "sim/mem/memory_system.h"
#include "sim/trace/source.h"

// Counts its instructions, warps and blocks, and leaves the global memory that it touches in L2,
// unless `memory` is NULL.
bool run_untimed(Source *source, MemorySystem *memory, Counters *counters);
