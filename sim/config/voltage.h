// The core's voltage, and the power that a GPU draws whatever it does.
#pragma once

#include "sim/config/config.h"

// What energy and static power on the chip are multiplied by at this core clock.
double voltage_factor(const Config *config, double hertz);

double leakage_watts(const Config *config, double hertz);
// That, and power.idle.
double static_watts(const Config *config, double hertz);
