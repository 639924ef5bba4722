// A kernel's energy by component, and its power over time.
#pragma once

#include "sim/report/chart/charts.h"
#include "sim/report/kernel_charts.h"

typedef ARRAY(Point) PowerSteps;

// Each has the nanoseconds from the kernel's start at which a stretch ends, and its watts. There is
// one for the whole kernel if its activity was not kept. Free the items.
PowerSteps power_over_time(const KernelResult *result);

KernelChart chart_energy, chart_power;
