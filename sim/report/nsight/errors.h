// The error of each kernel and metric of a result, against a profile.
#pragma once

#include "sim/report/nsight/profile.h"

#include <jansson.h>
#include <stdio.h>

// Adds an object to `compared` for each kernel that the two share. `notes` gets what may make the
// comparison unfair, and what was left out.
void compare_with_profile(const json_t *result, const Profile *profile, json_t *compared,
                          Notes *notes);

void print_metric_errors(FILE *out, const json_t *compared);
