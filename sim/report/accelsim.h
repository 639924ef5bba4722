// --format accelsim: the statistics that scripts for Accel-Sim read, under its names.
#pragma once

#include "sim/config/config.h"
#include "sim/stats/result.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    const Config *config;
    uint64_t started; // by the host's clock
    Counters totals;
    Cycle cycles;
} AccelsimReport;

void accelsim_begin(AccelsimReport *report, FILE *out, const Config *config);
void accelsim_add_kernel(AccelsimReport *report, const KernelResult *result);
// Only for a run that is complete.
void accelsim_end(const AccelsimReport *report);
