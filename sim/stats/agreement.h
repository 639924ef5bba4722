// Whether the cycle model and the analytical one agree on a launch that has both.
#pragma once

#include "sim/stats/result.h"

typedef struct {
    double difference; // the analytical time over the simulated one, less 1
    bool is_flagged;
    // What accounts for most of the difference: a resource, or "latency" if none does.
    const char *name, *what;
    double simulated_ns, estimated_ns; // for which each has that resource busy
} Agreement;

Agreement find_agreement(const KernelResult *result);
