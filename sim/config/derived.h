// What follows from a configuration, for people to check it by.
#pragma once

#include "sim/config/config.h"

typedef struct {
    const char *name;
    double value; // 0 where the GPU lacks the thing
    const char *unit;
} Quantity;

enum { DERIVED_COUNT = 24 };

typedef struct {
    Quantity items[DERIVED_COUNT];
} Derived;

Derived derive(const Config *config);

// Of the whole GPU, from multiply-adds a cycle in an SM.
double teraflops(const Config *config, uint64_t multiply_adds);
