// The report on the terminal. A few launches are each explained in full. More are added up by
// kernel, with a row each if those fit a screen, and the longest is explained.
#pragma once

#include "sim/report/run_info.h"
#include "sim/report/totals.h"

#include <stdio.h>

enum { MOST_KERNELS_IN_FULL = 4, MOST_SUMMARY_ROWS = 24 };

// It gets its name at the end, when the names that it must be told from are known.
typedef struct {
    uint64_t launch;
    uint32_t kernel; // among the totals
    Text figures;
} SummaryRow;

typedef struct {
    FILE *out;
    bool in_full, is_amd;
    uint64_t kernels, warp_instructions, thread_instructions;
    uint64_t estimated; // kernels that were not timed in full
    uint64_t flagged;   // those on which the two models disagree
    Cycle cycles, longest_cycles;
    double nanoseconds;
    Text heading, longest;
    SummaryRow rows[MOST_SUMMARY_ROWS];
} Summary;

void summary_begin(Summary *summary, FILE *out, const RunInfo *run, bool all_in_full);
void summary_add_kernel(Summary *summary, const KernelResult *result, uint32_t kernel);

// Prints the totals and frees the summary.
void summary_end(Summary *summary, const Totals *totals);
