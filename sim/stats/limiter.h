// How busy each resource was, and so what limits a kernel.
#pragma once

#include "sim/stats/result.h"

typedef struct {
    const char *name; // a resource's, or "launch" or "latency"
    const char *what;
    Resource busiest;
    double busy_percent; // of the busiest resource, while it could have been working
    bool saturated;
} Limiter;

// How busy the busiest of an SM's own resources was, and the busiest of those that SMs share.
typedef struct {
    double own, shared; // from 0 to 1
} Load;

Load find_load(const KernelResult *result);

// By the cycle model if that ran, and otherwise by the analytical one.
Limiter find_limiter(const KernelResult *result);
Limiter find_estimated_limiter(const KernelResult *result);

// Busy time as a percentage of the whole kernel, averaged over all instances.
double percent_of_elapsed(const KernelResult *result, Resource resource);

// The same as a percentage of the time that SMs had blocks; for resources of an SM.
double percent_of_active(const KernelResult *result, Resource resource);

// Whether each SM has its own.
bool is_in_sm(Resource resource);
const char *resource_name(Resource resource);
const char *resource_what(Resource resource);
