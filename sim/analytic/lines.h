// The lines of memory that one cluster has touched.
#pragma once

#include "sim/base/sectors.h"

#include <stddef.h>

typedef struct {
    uint64_t line;
    uint64_t used;     // the cluster's count of instructions then; 0 in an empty place
    uint32_t access;   // the index of the instruction that touched it first
    uint32_t step;     // of the warp that last missed on it or wrote it
    uint16_t warp;     // that one
    uint8_t held;      // sectors: those that the L1 has had,
    uint8_t fetched;   // that the L2 has,
    uint8_t written;   // and that it has changed
    uint8_t just_sent; // by that warp's store
} SeenLine;

// Zero-initialised it is empty. Free `places` when done.
typedef struct {
    SeenLine *places;
    size_t count, capacity;
} Lines;

// A new one has `used` at 0, which the caller must change.
SeenLine *lines_obtain(Lines *lines, uint64_t line);
// NULL if it is not there.
const SeenLine *lines_find(const Lines *lines, uint64_t line);
