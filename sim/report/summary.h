// The report on the terminal. A few launches are each explained in full. More are added up by
// kernel, with a row each if those fit a screen, and the longest is explained.
#pragma once

#include "sim/report/run_info.h"
#include "sim/report/totals.h"

#include <stdio.h>

enum { MOST_KERNELS_IN_FULL = 4, MOST_SUMMARY_ROWS = 24 };

typedef struct {
    FILE *out;
    bool in_full, is_amd;
    uint64_t kernels, warp_instructions, thread_instructions;
    uint64_t estimated; // kernels that were not timed in full
    uint64_t flagged;   // those on which the two models disagree
    Cycle cycles, longest_cycles;
    double nanoseconds;
    Text rows, longest;
} Summary;

void summary_begin(Summary *summary, FILE *out, const RunInfo *run, bool all_in_full);
void summary_add_kernel(Summary *summary, const KernelResult *result);

// Prints the totals and frees the summary.
void summary_end(Summary *summary, const Totals *totals);
