// Under --rest skip, memory that should have been written was not. This keeps track of where, and
// finds out whether a launch that is timed is led astray by it.
#pragma once

#include "sim/source/command.h"
#include "sim/system/sampling/accesses.h"

// The lines whose contents are not to be trusted, in order. Zero-initialised it is empty.
typedef Ranges SkippedData;

void skipped_mark(SkippedData *skipped, Range lines, bool is_skipped);
// A copy or a fill leaves its destination as trustworthy as its source.
void skipped_follow_transfer(SkippedData *skipped, const Command *command);

typedef enum {
    READS_NO_SKIPPED_DATA,
    COMPUTES_WITH_SKIPPED_DATA, // so that what it writes is not to be trusted either
    STEERED_BY_SKIPPED_DATA,    // its branches or its addresses depend on it too
} Dependence;

// Dry-runs two clusters as they are, and again with other values in place of the skipped ones.
Dependence skipped_dependence(const SkippedData *skipped, Source *executor);
