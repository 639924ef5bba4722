// Everything that is reported about one launch.
#pragma once

#include "sim/base/text.h"
#include "sim/stats/estimate.h"
#include "sim/stats/observed.h"

typedef enum {
    LIMIT_BLOCKS,
    LIMIT_WARPS,
    LIMIT_REGISTERS,
    LIMIT_SHARED,
    LIMIT_SCALAR_REGISTERS,
    LIMIT_BARRIERS,
    LIMIT_COUNT
} OccupancyLimit;

typedef struct {
    uint64_t blocks;                  // resident on one SM
    uint64_t allowed_by[LIMIT_COUNT]; // blocks, by each limit alone
    OccupancyLimit limiter;
    uint64_t warps_per_block;
    uint64_t shared_carveout;                   // bytes taken from the L1
    uint64_t shared_reserved, shared_allocated; // for a block: the driver's bytes, and all of them
} Occupancy;

typedef struct {
    uint64_t pc;
    uint32_t line;
    const char *text;
    InstructionCounters counters;
    uint64_t warp_cycles;
    uint32_t index;        // into the launch's code
    uint32_t access_bytes; // for each lane
} HotInstruction;

enum { HOT_INSTRUCTIONS = 10 };

typedef struct {
    const char *name;
    Cycle begin, end; // from the kernel's start
} WarpSpan;

// What is kept on request, and always of an excerpt, to be set beside its capture's own times.
typedef struct {
    ARRAY(WarpSpan)
    warps; // an excerpt's, block by block; the name is NULL for one that did not run
    ARRAY(HotInstruction) instructions; // those that ran, by index
    Activity activity;
    SmEvents events;
    bool events_were_cut;
} Detail;

void detail_free(Detail *detail);

// What --sample did with a launch.
typedef struct {
    bool was_tried;
    double share;          // of its warp instructions that were timed
    double error;          // that its cycles may have, as a fraction
    uint64_t block_groups; // with different control flow, among those that were looked at
    uint64_t repeated;     // the id of the launch whose result it was given, or 0
    bool spoils_output;    // some of what it would have computed was left out
} Sampling;

// The strings and notes belong to the launch's source.
typedef struct {
    const char *mangled;
    const char *ranges; // as in sim/base/ranges.h; may be NULL
    uint64_t id, stream;
    uint32_t grid[3], block[3], cluster[3];
    uint64_t registers, scalar_registers, shared_bytes, lanes;
    const Notes *notes;
    const Notes *plugin_metrics; // the names of `counters.of_plugins`, or NULL; the configuration's

    // Whether the cycle model ran. If not, only the instruction counts and the occupancy are known,
    // and any time is the estimate's.
    bool timed;
    Estimate estimate;
    bool is_excerpt;
    bool is_compacted;    // Its threads change warps, so a warp has no splits to count.
    const Detail *detail; // or NULL
    Sampling sampling;
    Cycle cycles, launch_cycles;
    double nanoseconds;
    double hertz; // of the core clock, on average
    Energy energy;
    // When it began and ended on the host's clock. A graph had done part of its launch by then.
    double begin_ns, end_ns;
    Cycle early_cycles;
    Occupancy occupancy;
    uint64_t sm_count, subcores, max_warps;
    bool is_amd, has_llc, mirrors_writes, shares_lanes, shared_has_own_pipe;
    uint64_t
        instances[RESOURCE_COUNT]; // of each resource, in an SM or in the GPU as its scope says
    Counters counters;
    HotInstruction hot[HOT_INSTRUCTIONS];
    size_t hot_count;
    HotInstruction branches[HOT_INSTRUCTIONS]; // by the lane-cycles that they lose
    size_t branch_count;
} KernelResult;

// With its own strings, notes and detail.
KernelResult *result_copy(const KernelResult *result);
void result_free(KernelResult *result);

static inline bool is_given_a_time(const KernelResult *result) {
    return result->timed || result->estimate.is_known;
}

static inline double watts_of(const Energy *energy, double nanoseconds) {
    return total_joules(energy) / nanoseconds * 1e9;
}

static inline size_t count_plugin_metrics(const KernelResult *result) {
    return result->plugin_metrics ? result->plugin_metrics->count : 0;
}

static inline bool counts_splits(const KernelResult *result) {
    return !result->is_excerpt && !result->is_compacted;
}

static inline double ratio(uint64_t part, uint64_t whole) {
    return whole ? (double)part / (double)whole : 0;
}

static inline double percent(uint64_t part, uint64_t whole) {
    return 100 * ratio(part, whole);
}

// Offers an instruction for the list of those where warps spend the most time.
void result_offer_hot(KernelResult *result, HotInstruction instruction);

// The same for the list of branches.
void result_offer_branch(KernelResult *result, HotInstruction instruction);
// Adds one instruction's counts to the totals.
void counters_add_instruction(InstructionCounters *total, const InstructionCounters *part);

// For counts that different parts of the GPU have kept.
void counters_merge(Counters *total, const Counters *part);
// Adds `factor` times what was counted between two moments.
void counters_extend(Counters *total, const Counters *from, const Counters *to, double factor);

// A multiply-add is two.
double floating_operations(const Counters *counters);

uint64_t warp_cycles_of(const InstructionCounters *counters);

// The reason with the most cycles.
Stall main_stall(const InstructionCounters *counters);

const char *stall_name(Stall stall);
const char *stall_meaning(Stall stall);
const char *occupancy_limit_name(OccupancyLimit limit);
