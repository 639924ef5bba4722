// The energy of a kernel, by what it was spent on.
#pragma once

#include <stdbool.h>

typedef enum {
#define COMPONENT(id, name) COMPONENT_##id,
#include "sim/stats/components.def"
#undef COMPONENT
    COMPONENT_COUNT
} Component;

typedef struct {
    bool is_known;
    bool is_checked;   // Its GPU's costs were fitted to measurements of power.
    bool is_throttled; // The power limit lowered the clock.
    double joules[COMPONENT_COUNT];
} Energy;

double total_joules(const Energy *energy);
// The part that is drawn whether or not a kernel runs.
double resting_joules(const Energy *energy);
const char *component_name(Component component);
