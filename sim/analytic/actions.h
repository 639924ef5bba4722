// What a surveyed launch does that takes energy.
#pragma once

#include "sim/analytic/traffic.h"
#include "sim/power/actions.h"

Actions estimate_actions(const Config *config, const Survey *survey, const Traffic *traffic,
                         const Estimate *estimate);
