// The pictures of one launch. Each adds one SVG element, or nothing if it has nothing to show.
#pragma once

#include "sim/config/config.h"
#include "sim/report/chart/charts.h"
#include "sim/stats/result.h"

typedef void KernelChart(Text *out, const Config *config, const KernelResult *result);

KernelChart chart_share_of_peak, chart_roofline, chart_occupancy, chart_stalls, chart_memory,
    chart_activity, chart_active_lanes, chart_needs;

const char *stall_colour(Stall stall);

// Adds the datasheet's roofs to an empty plot, and gives it its axes. `rates` are those of the flat
// ones, in TFLOP/s.
void plot_roofs(Plot *plot, const Config *config, const Bar *rates, size_t count);
