// What one light pass over some of a launch's blocks finds. Nothing in it is a time.
#pragma once

#include "sim/config/config.h"
#include "sim/source/source.h"

// The time from one use of a line to the next is counted in the cluster's instructions, and classed
// by its logarithm. The classes after those are for lines that the cluster has yet to receive.
enum { REUSE_CLASSES = 32, FIRST_USE = REUSE_CLASSES, GRID_AXES = 3, AXIS_SETS = 1 << GRID_AXES };

typedef struct {
    double lines, sectors;
} Volume;

// These two have only doubles, which are means for a cluster.
typedef struct {
    double executed, active_lanes, enabled_lanes;
    double l1_passes, shared_passes;
    double products[MMA_TYPE_COUNT]; // multiply-adds of asynchronous MMAs
    double mma_cycles;               // of an SM's tensor cores, for those
    double mma_peak_seconds;         // the same at the datasheet's rate, over the whole GPU
    double copy_lines;               // that the TMA unit asks for
    double copied_in, remote;        // bytes, into shared memory in bulk and between blocks
} Work;

typedef struct {
    Volume first_reads;     // that miss in the L1 because the cluster has not had them
    double fetched_sectors; // what those come to in the L2's pieces
    Volume rereads[REUSE_CLASSES];
    double reused_lines[REUSE_CLASSES], reuse_times[REUSE_CLASSES]; // over all accesses
    double new_lines, written_sectors;                              // distinct ones
    Volume sent;                                                    // stores and atomics
    double atomic_lookups;                                          // of the L2
    double atomic_overhead;                                         // sectors of the port
    double lines, scattered_lines;
} Accesses;

// Lines. `end` is 0 if there are none.
typedef struct {
    uint64_t first, end;
} Range;

// Where an instruction's accesses fall in global memory.
typedef struct {
    Range all;    // over the sample
    Range middle; // in the cluster at the middle of the grid
    // That cluster's sectors, by the axes along which its neighbour has them too; and those that an
    // earlier one on its SM has.
    double shared_along[AXIS_SETS], shared_in_sm;
} Reach;

typedef struct {
    uint32_t instruction;
    uint16_t amount; // passes of an access; otherwise how many cues it has
    uint8_t reuse;   // the class of the line that will take longest
    bool acts : 1, jumped : 1, on_chip : 1;
} Step;

// What a step that synchronises or starts something needs from its record.
typedef struct {
    uint32_t address; // of an mbarrier, with the rank of its block; or a barrier's number
    uint32_t count;   // arrivals, warps, groups, a phase, or cycles
    int32_t bytes;
    uint32_t drops;
} Cue;

// The start of one warp's way through the code.
typedef struct {
    ARRAY(Step) steps;
    ARRAY(Cue) cues;
    uint64_t executed; // more than its steps, if it was too long to keep
} Trail;

typedef struct {
    Trail *warps; // block by block
    double executed;
    bool is_at_an_end; // of the grid
} Specimen;

enum { MOST_SPECIMENS = 8 };
#define NO_ACCESSES UINT32_MAX

typedef struct {
    const Launch *launch;
    uint64_t clusters;      // that have work
    double axes[GRID_AXES]; // of the grid, in clusters
    double executed;        // by the mean cluster
    double longest;         // by the warp that executes most
    double busiest_subcore; // its instructions over the mean, if all blocks start at the first
    double share_read;      // of the clusters
    Work *work;             // by instruction
    uint32_t *access_index; // the same: its place in the next two, or NO_ACCESSES
    Accesses *accesses;
    Reach *reaches;
    size_t access_count;
    Specimen specimens[MOST_SPECIMENS];
    size_t specimen_count;
} Survey;

typedef struct Surveyor Surveyor;

// `resident` clusters run at once. A brief survey takes the fewest that show where the data lies.
Surveyor *surveyor_create(const Config *config, Source *source, uint64_t resident, bool brief);
void surveyor_free(Surveyor *surveyor);

// Reads or dry-runs a sample of the clusters, to no effect. False if they cannot be run apart, or
// the source fails.
bool surveyor_sample(Surveyor *surveyor);

// The other way: a source that passes on `inner`, which must be run to its end and then closed.
Source *surveyor_watch(Surveyor *surveyor, Source *inner);

// Once, after either. It lasts as long as the surveyor.
const Survey *surveyor_finish(Surveyor *surveyor);

static inline unsigned warps_per_cluster(const Launch *launch) {
    return warps_per_block(launch) * (unsigned)volume(launch->cluster);
}

static inline void widen_range(Range *range, Range other) {
    if (other.end)
        *range = (Range){range->end ? min_u64(range->first, other.first) : other.first,
                         max_u64(range->end, other.end)};
}
