// Results as CSV: a row for each kernel, and a column for each metric.
#pragma once

#include "sim/report/run_info.h"
#include "sim/stats/result.h"

#include <stdio.h>

// In quotes, and so that a spreadsheet does not take it for a formula.
void csv_put_text(FILE *out, const char *text);

void csv_begin(FILE *out, const RunInfo *run);
void csv_add_kernel(FILE *out, const RunInfo *run, const KernelResult *result);
