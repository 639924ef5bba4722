// What every report says about a run as a whole.
#pragma once

#include "sim/config/config.h"
#include "sim/stats/mode.h"

typedef struct {
    const Config *config;
    Mode mode;
    const char *cache_control;
    bool serialises;
    const Notes *notes;
    uint64_t kernels; // that will be reported
} RunInfo;
