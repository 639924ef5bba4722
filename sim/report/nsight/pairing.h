// Which of a profile's launches each of a result's is.
#pragma once

#include "sim/base/name_table.h"
#include "sim/report/nsight/profile.h"

#include <jansson.h>

typedef struct {
    const Profile *profile;
    bool with_shape, with_arguments;
    // For each key, a chain of the launches that are still free. Links count from 1.
    NameTable keys;
    size_t *first, *next;
} Pairing;

Pairing pairing_begin(const Profile *profile);
// For each of the result's kernels in turn. NULL if the profile has none left like it.
const ProfiledLaunch *pair_launch(Pairing *pairing, const json_t *kernel);
void pairing_free(Pairing *pairing);
