// --timeline: Chrome's JSON trace events, which Perfetto opens. Written a kernel at a time.
#pragma once

#include "sim/base/name_table.h"
#include "sim/config/config.h"
#include "sim/stats/result.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    bool has_events, was_cut;
    NameTable tracks; // and processes, that have been given their names
    double replayed_ns;
} TimelineFile;

void timeline_begin(TimelineFile *file, FILE *out);
// A program's kernels know when they began. Those of a replay go end to end.
void timeline_add_kernel(TimelineFile *file, const Config *config, const KernelResult *result,
                         bool of_program);
void timeline_add_transfer(TimelineFile *file, const Transfer *transfer);
void timeline_end(const TimelineFile *file);
void timeline_free(TimelineFile *file);
