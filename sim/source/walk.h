// Running a source that executes, with no timing: its warps take turns.
#pragma once

#include "sim/source/source.h"

typedef struct {
    SourceBlock *blocks[MAX_CLUSTER_BLOCKS];
    size_t count;
} Cluster;

typedef struct {
    ARRAY(Cluster) running;
    uint64_t next; // the first block that has not been opened
    Cycle clock;   // counts instructions, so that a loop that watches it ends
    bool lingered; // in the last round
} OpenClusters;

typedef struct {
    bool unfinished, advanced;
    bool lingered; // some warp may be waiting for another block
    bool stopped;
} Round;

// Gives each warp a time slice. If the visitor takes no records, a warp stops short of an
// instruction that wants them.
Round run_round(Source *source, const Cluster *cluster, RecordVisitor visitor, Cycle *clock);
// The same, and reports a deadlock if none can go on.
Round run_round_or_fail(Source *source, const Cluster *cluster, RecordVisitor visitor,
                        Cycle *clock);

enum { MOST_PATIENCE = 1 << 27 };

// A cluster that has run this many instructions by itself may be waiting for one that is not there.
static inline uint64_t dry_run_patience(const Launch *launch) {
    return launch->function->can_poll ? bit(21) : MOST_PATIENCE;
}

// Gives one cluster rounds until it ends, can go no further, or `*clock` reaches `until`. Then
// settles the visitor's tallies.
Round walk_alone(Source *source, const Cluster *cluster, RecordVisitor visitor, Cycle *clock,
                 Cycle until);

// False if none is left.
bool open_cluster(Source *source, uint64_t *next, RecordVisitor visitor, Cluster *cluster);
void close_cluster(Source *source, const Cluster *cluster);

// Runs those that are open and all the rest, until the clock has reached `until`. Returns whether
// nothing is left to run, or the walk has been stopped.
bool walk_clusters(Source *source, OpenClusters *open, RecordVisitor visitor, Cycle until);
// Closes those that are open, and frees the list.
void close_clusters(Source *source, OpenClusters *open);
