// Goes through a launch with no timing, a slice at a time.
#pragma once

#include "sim/base/thread_pool.h"
#include "sim/mem/memory_system.h"
#include "sim/source/walk.h"

typedef struct UntimedRun UntimedRun;

// Leaves the global memory that the launch touches in L2, unless `warmed` is NULL.
UntimedRun *untimed_begin(Source *source, MemorySystem *warmed, ThreadPool *threads);
// For the clusters that are open, which it takes over, and those after them.
UntimedRun *untimed_resume(Source *source, OpenClusters open, ThreadPool *threads);
// Takes NULL.
void untimed_free(UntimedRun *run);

// Returns whether the launch has ended, or failed.
bool untimed_step(UntimedRun *run);

// One for each instruction.
const Tally *untimed_tallies(const UntimedRun *run);
// Adds its instructions, and the warps and blocks that it opened.
void untimed_count(const UntimedRun *run, Counters *counters);
