// Executes a launch's blocks on several host threads, with no timing.
//
// A batch of clusters runs with their stores held, which are then committed in order. A cluster
// stops at an instruction that acts in order, and goes on alone afterwards. Nothing in this depends
// on the number of threads.
#pragma once

#include "sim/base/thread_pool.h"
#include "sim/source/walk.h"

// For a visitor that wants only tallies. Runs as much of the launch as gains from it, which may be
// none, and leaves the rest in `open` for walk_clusters.
void run_batches(Source *source, OpenClusters *open, RecordVisitor visitor, ThreadPool *pool);
