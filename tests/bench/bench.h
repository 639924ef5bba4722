// What the parts of the benchmark share.
#pragma once

#include "tests/support/process.h"

#include <math.h>

typedef struct {
    double seconds, mebibytes;
} Cost;

static const Cost unmeasured = {INFINITY, 0};

_Noreturn void give_up(const char *what, const char *why);

// Keeps the least time and the most memory. `success` must be in the output, if it is given.
void measure(Cost *cost, const char *const *words, const char *folder, const char *success);
void print_cost(const char *what, Cost cost);

// These depend on the host, so they are shown and not judged.
void print_execution_rates(const char *lanesim);
