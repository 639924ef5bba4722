// What `ncu --csv` measured, from its raw page or its details page.
#pragma once

#include "sim/base/error.h"
#include "sim/stats/metrics.h"

// A launch's values are in the order and units of `metrics`, and then come its cycles a second.
enum { CLOCK_VALUE = METRIC_COUNT, PROFILED_VALUES };

typedef struct {
    uint64_t id;
    char *name;
    char *shape;                    // "1,1,1 256,1,1" for its grid and block; empty if not given
    double values[PROFILED_VALUES]; // NaN if not measured
} ProfiledLaunch;

typedef ARRAY(ProfiledLaunch) Profile;

// Free the profile even on failure.
bool profile_read(Profile *profile, const char *path, Error *error);
void profile_free(Profile *profile);
