// The analytical model's part of a kernel's summary.
#pragma once

#include "sim/stats/result.h"

// Rows that give its time and the roofline's, and in --mode both how they compare.
void describe_estimate(const KernelResult *result, Text *text);

// A chart of the time that each resource would need.
void describe_needs(const KernelResult *result, Text *text);
