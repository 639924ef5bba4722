// The time of a launch's page faults, in closed form.
#pragma once

#include "sim/config/config.h"

// The managed pages that a launch must bring to the GPU, and what they push out.
typedef struct {
    double faults, evictions, bytes_in, bytes_out;
} Migration;

// `warps` are resident at once.
double paging_cycles(const Config *config, Migration migration, double warps);
