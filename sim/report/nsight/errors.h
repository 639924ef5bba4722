// The error of each kernel and metric of a result, against a profile.
#pragma once

#include "sim/report/nsight/profile.h"

#include <jansson.h>
#include <stdio.h>

// Adds an object to `compared` for each kernel that the result at `path` shares with it. `notes`
// gets what may make the comparison unfair, and what was left out.
bool compare_with_profile(const char *path, const Profile *profile, json_t *compared, Notes *notes,
                          Error *error);

void print_metric_errors(FILE *out, const json_t *compared);
