// From actions to joules, and the clock that the power limit leaves. docs/energy.md has the model.
#pragma once

#include "sim/config/voltage.h"
#include "sim/power/actions.h"
#include "sim/stats/energy.h"

static inline bool models_energy(const Config *config) {
    return config->power_idle != 0;
}

static inline bool may_throttle(const Config *config) {
    return config->power_limit && !config->clock_is_locked;
}

// Joules of switching. Those on the chip are at the full voltage.
typedef struct {
    double chip, dram;
} Switching;

Switching price_actions(const Config *config, const Actions *actions);
Energy find_energy(const Config *config, const Actions *actions, double hertz, double seconds);

// How long some work takes at any clock: its cycles, or `least` seconds if that is longer, and then
// `fixed` seconds more.
typedef struct {
    double cycles, least, fixed;
} Duration;

// The highest clock, up to the configuration's, at which the work can be repeated for ever.
double sustained_hertz(const Config *config, Switching switching, Duration duration);
