// Which launch of a profile is which kernel of a result.
#pragma once

#include "sim/report/nsight/profile.h"

#include <jansson.h>

// For each of the result's kernels, its launch or NULL; newly allocated. Launches of one name and
// shape are paired in order.
const ProfiledLaunch **pair_launches(const json_t *kernels, const Profile *profile);
