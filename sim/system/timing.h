// What the cycle model found of a launch.
#pragma once

#include "sim/stats/result.h"

// A timed launch, before its instructions' counts have been added up.
typedef struct {
    Cycle cycles;
    Counters counters;
    InstructionCounters *instructions;
    Sampling sampling;
} Timing;
