// What the parts of the benchmark share.
#pragma once

#include "tests/support/process.h"

#include <math.h>
#include <stdbool.h>

typedef struct {
    double seconds, mebibytes;
} Cost;

static const Cost unmeasured = {INFINITY, 0};

_Noreturn void give_up(const char *what, const char *why);

// Keeps the least time and the most memory. `success` must be in the output, if it is given.
void measure(Cost *cost, const char *const *words, const char *folder, const char *success);
void print_cost(const char *what, Cost cost);

// Over the kernels of a JSON result.
double total_in_results(const char *path, const char *field);

// Prints a ratio beside its target, and returns `met`.
bool verdict(const char *what, double value, const char *target, bool met);

// The rates depend on the host, so only their ratio between the vendors is judged.
bool execution_rates(const char *lanesim);
bool policy_speeds(const char *lanesim, const char *shared);
