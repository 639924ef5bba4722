// A block that the preview missed, and that executing the rest showed to be far longer than others.
#pragma once

#include "sim/system/sampling/forecast.h"

typedef struct {
    double instructions; // of its longest warp; 0 if there is no such block
    double start;        // as a share of the kernel's time
    double alone;        // cycles for each instruction, with the SM to itself
    double timed_share;  // of its instructions, that others were timed on
} Straggler;

// `totals` are the whole launch's counts, and `timed` those of the part that was timed.
Straggler find_straggler(const Forecast *forecast, LongestWarp longest, const Tally *totals,
                         const InstructionCounters *timed);

// Puts off the end until it has finished, and widens the interval. False if that changes little.
bool add_straggler(Outcome *outcome, const Forecast *forecast, Straggler straggler);
