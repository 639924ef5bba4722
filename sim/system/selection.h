// Which launches are timed: --kernel, --launch-skip, --invocations and --stop-after.
#pragma once

#include "sim/base/error.h"
#include "sim/base/name_table.h"

#include <regex.h>

typedef struct {
    const char *kernel_pattern;       // NULL for all
    uint64_t invocations, stop_after; // 0 for no limit
    uint64_t skipped;                 // of those that match, before any is timed
} SelectionRules;

typedef struct {
    SelectionRules rules;
    regex_t pattern;
    bool has_pattern;
    NameTable kernels;
    ARRAY(uint64_t) launches_left; // by kernel
    uint64_t timed, passed_over;
} Selection;

// Free the selection even if this fails.
bool selection_init(Selection *selection, SelectionRules rules, Error *error);
void selection_free(Selection *selection);

// Whether the next launch is timed. Call once for each, in order.
bool selection_takes(Selection *selection, const char *mangled);

// Whether the run is to end here.
bool selection_is_done(const Selection *selection);

// Starts again from the first launch.
void selection_rewind(Selection *selection);
