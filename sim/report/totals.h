// Where a run's time goes: its launches, added up by kernel.
#pragma once

#include "sim/base/name_table.h"
#include "sim/report/overlap.h"
#include "sim/report/range_totals.h"
#include "sim/stats/result.h"

typedef struct {
    const char *mangled;
    uint32_t number; // in order of first launch
    uint64_t launches, warp_instructions;
    double nanoseconds, longest, joules;
    const char *limiter; // of the longest launch; NULL if none has a time
} KernelTotal;

typedef struct {
    NameTable names;
    ARRAY(KernelTotal) kernels; // by number
    RangeTotals by_range;
    uint64_t launches;
    double nanoseconds;
    Overlap overlap;
    double overlap_ns; // the part of that sum which counts one moment more than once
    double joules;     // What the board draws at rest counts once in such a moment.
    // The start of the first kernel, copy or fill, and the end of the last.
    bool has_span;
    double first_ns, last_ns;
} Totals;

void totals_add_span(Totals *totals, double begin_ns, double end_ns);

// Returns its kernel's, which lasts until the next is added.
const KernelTotal *totals_add(Totals *totals, const KernelResult *result);

// A newly allocated copy of the kernels, by time, and then by instructions.
KernelTotal *costliest_first(const Totals *totals);

// A name for each kernel, by number.
Notes names_of_kernels(const Totals *totals, size_t width);

// From 0 to 1.
double share_of_time(const Totals *totals, double nanoseconds);

void totals_free(Totals *totals);
