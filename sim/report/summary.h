// The report on the terminal. A few kernels are each explained in full; many get a row each, and
// the longest is explained at the end.
#pragma once

#include "sim/report/run_info.h"
#include "sim/stats/result.h"

#include <stdio.h>

enum { MOST_KERNELS_IN_FULL = 4 };

typedef struct {
    FILE *out;
    bool in_full;
    uint64_t kernels, warp_instructions, thread_instructions;
    uint64_t estimated; // kernels that were not timed in full
    uint64_t flagged;   // those on which the two models disagree
    Cycle cycles, longest_cycles;
    double nanoseconds;
    Text longest;
} Summary;

void summary_begin(Summary *summary, FILE *out, const RunInfo *run, bool all_in_full);
void summary_add_kernel(Summary *summary, const KernelResult *result);

// Prints the totals and frees the summary.
void summary_end(Summary *summary);
