// Benchmarks launch one kernel again and again on the same input. Once such a launch has left
// memory as it found it, it will do so until something else changes memory, and need not be
// executed.
#pragma once

#include "sim/source/source.h"

enum { MOST_REACHED = 24, FIXED_POINTS = 256 };

// The allocations that a launch has touched, by their addresses.
typedef struct {
    uint64_t addresses[MOST_REACHED];
    unsigned count; // more than MOST_REACHED if they did not all fit
} ReachedAllocations;

void reached_add(ReachedAllocations *reached, uint64_t address);

// What is known of the launches that have one kernel, shape and parameters.
typedef struct {
    uint64_t key, launches, instructions; // the last is of one launch
    ReachedAllocations reached;

    // Of the launch that changed nothing. NULL until one has been seen.
    Tally *tallies;
    LongestWarp longest;
    uint64_t changes; // device_changes at that time
    uint64_t hash;    // of what it reached
} FixedPoint;

// One for a process. Zero-initialised it is empty.
typedef struct {
    FixedPoint *by_key;
    unsigned open_launches;
} FixedPoints;

// See SourceOps.
bool executor_recall(Source *source, Tally *tallies);
void executor_remember(Source *source, const Tally *tallies);
