// Results as JSON, written a kernel at a time so that memory does not grow with their number.
#pragma once

#include "sim/report/check_report.h"
#include "sim/report/run_info.h"
#include "sim/report/totals.h"

#include <stdio.h>

// All that may differ between two runs of the same thing.
typedef struct {
    double cpu_seconds;
    uint64_t peak_memory_bytes;
} HostUsage;

// What stands before all that the other functions write, but is known last. Newly allocated.
// `check` is NULL without --check.
char *json_preface(const Totals *totals, const CheckReport *check, bool is_amd);

void json_begin(FILE *out, const RunInfo *run);
void json_add_kernel(FILE *out, const KernelResult *result, bool first);

// `failure` is why the run stopped early, or NULL.
void json_end(FILE *out, HostUsage host, const char *failure);
