// A run's launches, added up by the NVTX ranges that they were in. Ranges of one name within ranges
// of the same names count as one.
#pragma once

#include "sim/base/name_table.h"

// What one kernel has in one range.
typedef struct {
    uint32_t kernel;
    uint64_t launches;
    double nanoseconds;
} KernelInRange;

typedef struct {
    char *path;       // its name after those of the ranges round it, with '/' between them
    const char *name; // the end of that
    unsigned depth;
    uint64_t launches;
    double nanoseconds;
    ARRAY(uint32_t) children; // in order of their first launches
    ARRAY(uint32_t) kernels;  // among `shares`
} RangeTotal;

// The first range stands for the whole run, and has no kernels of its own.
typedef struct {
    NameTable range_keys, share_keys;
    ARRAY(RangeTotal) ranges;
    ARRAY(KernelInRange) shares;
} RangeTotals;

// `ranges` is as in sim/base/ranges.h, and `kernel` is its number among the run's totals.
void range_totals_add(RangeTotals *totals, const char *ranges, uint32_t kernel, double nanoseconds);

typedef ARRAY(const RangeTotal *) RangeList;

// The `most` costliest, each after the range round it. Free the list's items.
RangeList list_ranges(const RangeTotals *totals, size_t most);

const KernelInRange *costliest_in(const RangeTotals *totals, const RangeTotal *range);

void range_totals_free(RangeTotals *totals);
