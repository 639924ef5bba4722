// Results as CSV: a row for each kernel, and a column for each metric.
#pragma once

#include "sim/report/run_info.h"
#include "sim/stats/result.h"

#include <stdio.h>

void csv_begin(FILE *out, const RunInfo *run);
void csv_add_kernel(FILE *out, const RunInfo *run, const KernelResult *result);
