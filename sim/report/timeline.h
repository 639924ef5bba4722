// --timeline: Chrome's JSON trace events, which Perfetto opens. Written a kernel at a time.
#pragma once

#include "sim/base/name_table.h"
#include "sim/config/config.h"
#include "sim/stats/result.h"

#include <stdio.h>

// A kernel, copy or fill, and which of its stream's tracks it was put on.
typedef struct {
    uint64_t stream;
    unsigned track;
    double begin_ns, end_ns;
} StreamSlice;

// An NVTX range that later kernels may still be in.
typedef struct {
    uint64_t number;
    char *name;
    double begin_ns, end_ns;
} RangeSlice;

enum { RECENT_SLICES = 512 };

typedef struct {
    FILE *out;
    bool has_events, was_cut;
    NameTable tracks;                  // and processes, that have been given their names
    StreamSlice recent[RECENT_SLICES]; // a ring
    uint64_t slices;
    ARRAY(RangeSlice) ranges; // by depth
} TimelineFile;

void timeline_begin(TimelineFile *file, FILE *out);
void timeline_add_kernel(TimelineFile *file, const KernelResult *result);
void timeline_add_transfer(TimelineFile *file, const Transfer *transfer);
void timeline_end(TimelineFile *file);
void timeline_free(TimelineFile *file);
