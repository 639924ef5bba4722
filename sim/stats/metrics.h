// The named metrics of a kernel.
#pragma once

#include "sim/stats/result.h"

typedef struct {
    const char *name, *unit, *meaning;
    bool needs_timing;
} MetricInfo;

enum {
    METRIC_COUNT = STALL_COUNT
#define METRIC(name, unit, needs, formula, meaning) +1
#include "sim/stats/metrics.def"
#undef METRIC
};

extern const MetricInfo metrics[METRIC_COUNT];

// In the order of `metrics`. One that the run did not model is NaN.
typedef struct {
    double values[METRIC_COUNT];
} MetricValues;

void compute_metrics(const KernelResult *result, MetricValues *values);

// The name must be in the table.
double metric_named(const MetricValues *values, const char *name);
