// Watches a kernel run, and tells how long it will take once its pace is steady. The pace is
// measured over a recent stretch whose work is like what is left. docs/sampling.md has the method.
#pragma once

#include "sim/chip/chip.h"
#include "sim/system/sampling/preview.h"

// How far the kernel had got at some moment.
typedef struct {
    Cycle time;
    uint64_t work;      // warp instructions, other than polls
    uint64_t *executed; // by instruction
    Counters counters;
    double end; // as it was foretold then; 0 if it could not be
} Milestone;

typedef struct {
    const Preview *preview;
    const Grid *grid;
    const KernelResult *launch; // for its shape
    const Config *config;
    size_t code_count;
    uint64_t clusters, resident;
    Cycle start, next_look;
    ARRAY(Milestone) milestones;
    double starvation; // see tail.h

    // Where the caches were filled early, if they were; work is measured from there.
    uint64_t origin;
    Cycle origin_time;           // else when the first block started
    double cold_pace, cold_work; // until then, and how much more work it would have lasted

    // The stretch runs from here to the last milestone.
    const Milestone *from;
    double pace;             // cycles for each warp instruction
    double extra;            // cycles that the rest takes beyond its work at that pace
    double error;            // a standard deviation, as a fraction of the whole kernel's cycles
    double error_of_filling; // in cycles, besides that
} Forecast;

// The forecast must have its preview, and be all zero otherwise. The grid has the chip to itself.
void forecast_begin(Forecast *forecast, const Chip *chip, const Grid *grid,
                    const KernelResult *launch);
void forecast_free(Forecast *forecast);

// Call between windows. True once the rest need not be timed. It may fill the caches.
bool forecast_is_sure(Forecast *forecast, Chip *chip);

// What is known of the rest of a kernel, after its forecast was sure.
typedef struct {
    Cycle end;
    double error;      // the half-width of an interval that holds nine times in ten
    bool fills_caches; // so that what they hold now would be gone by the end
    bool fills_l2;     // the same of private L2s alone
    bool fills_llc;
    double dirty_share; // of what it leaves in them
} Outcome;

// `totals` are each instruction's counts for the whole launch. Extends the kernel's counts to them.
Outcome forecast_complete(const Forecast *forecast, const Tally *totals, Counters *counters,
                          InstructionCounters *instructions);
