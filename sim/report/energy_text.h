// The rows of a summary that give energy, power and the clock.
#pragma once

#include "sim/stats/result.h"

// Such as "4.56 mJ, at 612 W".
void describe_joules(const Energy *energy, double nanoseconds, Text *text);
void describe_energy(const KernelResult *result, Text *text);
