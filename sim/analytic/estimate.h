// The closed forms that turn a survey into a time. docs/analytical-model.md has the equations.
#pragma once

#include "sim/analytic/history.h"
#include "sim/analytic/paging.h"
#include "sim/stats/result.h"

// `history` is what the launch finds in the caches. `resident` clusters run at once.
Estimate estimate_launch(const Config *config, const Survey *survey, Occupancy occupancy,
                         uint64_t resident, Migration migration, History *history);

// Adds only what the launch leaves in the caches, which estimate_launch does as well.
void leave_in_history(const Config *config, const Survey *survey, History *history);

// Whether an estimate moves with this key in the direction that the cycle model does.
bool estimate_follows(const char *key);
