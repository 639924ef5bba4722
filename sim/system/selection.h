// Which launches are timed: --profile-from-start, --nvtx-include, --kernel, --launch-skip,
// --invocations and --stop-after, in that order.
#pragma once

#include "sim/base/error.h"
#include "sim/base/name_table.h"
#include "sim/source/command.h"

#include <regex.h>

typedef struct {
    const char *kernel_pattern;       // NULL for all
    uint64_t invocations, stop_after; // 0 for no limit
    uint64_t skipped;                 // of those that match, before any is timed
    const char *ranges;               // a line for each --nvtx-include; NULL for all
    bool waits_for_profiler;
} SelectionRules;

typedef struct {
    SelectionRules rules;
    regex_t pattern;
    bool has_pattern;
    Notes range_patterns; // for fnmatch
    NameTable kernels;
    ARRAY(uint64_t) launches_left; // by kernel
    uint64_t timed, passed_over;
} Selection;

// Free the selection even if this fails.
bool selection_init(Selection *selection, SelectionRules rules, Error *error);
void selection_free(Selection *selection);

// Whether the launch is in a part of the program that is chosen.
bool selection_covers(const Selection *selection, const Command *launch);

// Whether the next launch is timed. Call once for each that is covered, in order.
bool selection_takes(Selection *selection, const char *mangled);

// Whether the run is to end here.
bool selection_is_done(const Selection *selection);

// Starts again from the first launch.
void selection_rewind(Selection *selection);
