// What every report says about a run as a whole.
#pragma once

#include "sim/config/config.h"

typedef struct {
    const Config *config;
    const char *mode, *cache_control;
    const Notes *notes;
    uint64_t kernels; // that will be reported
} RunInfo;
