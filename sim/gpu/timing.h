// Running a launch on a chip, to its end or until a forecast is sure.
#pragma once

#include "sim/gpu/gpu.h"
#include "sim/gpu/observer.h"
#include "sim/gpu/sampling/forecast.h"

// A timed launch, before its instructions' counts have been added up.
typedef struct {
    Cycle cycles, epilogue_cycles;
    Cycle prologue_cycles; // NEVER if it waits for no earlier kernel
    Counters counters;
    InstructionCounters *instructions;
    Sampling sampling;
} Timing;

// For a kernel that the chip has begun. `preview` may be NULL; with one, only as much is timed as
// is needed. The timing refers to the chip's program. Failure sets the source's error.
bool time_kernel(Chip *chip, const GpuOptions *options, const Preview *preview, Observer *observer,
                 const KernelResult *launch, Timing *timing);

void report_long_estimate(const Launch *launch, Cycle bound, const char *whose, Error *error);
