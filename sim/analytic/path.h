// The state of one search for a longest chain. Each warp goes as far as it can, and carries the
// time at which it could be there. Nothing is queued, and no time is ever revised.
#pragma once

#include "isa/mbarrier.h"
#include "sim/analytic/chain.h"

enum { PENDING_KEPT = 64, MOST_SUBCORES = 8 };

// What is waited for in the order of its issue.
typedef struct {
    double done[PENDING_KEPT]; // when each, and all before it, will be
    double latest;
    uint64_t issued;
} Pending;

typedef enum { WAITS_FOR_NOTHING, WAITS_AT_BARRIER, WAITS_AT_MBARRIER, WAITS_FOR_CLUSTER } Wait;

typedef struct {
    const Trail *trail;
    size_t step, cue;
    unsigned rank, subcore;
    double issued, next; // its last instruction, and the earliest for the one after
    double *ready;       // by register
    double pipe_free[UNIT_COUNT];
    double accesses_done, loads_done, writes_done, next_copy;
    Pending counters[COUNTER_COUNT], mma_groups;
    uint64_t code_line;
    uint64_t phase_steps;
    double phase_stall; // its first wait for memory in this phase
    uint64_t cluster_arrivals;
    double cluster_arrived;
    Wait wait;
    Cue awaited;
    bool ended;
} PathWarp;

typedef struct {
    unsigned arrived, expected;
    double latest;
} PathBarrier;

typedef struct {
    uint32_t address;
    Mbarrier state;
    double latest, opened; // of this phase's signals, and the last phase's
} PathMbarrier;

enum { ON_L1 = 0, ON_SHARED, ON_PORT_IN, ON_PORT_OUT, SM_DEMANDS };

// What a block asks of its SM between two barriers for all its warps.
typedef struct {
    double start;
    double of_subcore[MOST_SUBCORES][UNIT_COUNT];
    double of_sm[SM_DEMANDS];
} Phase;

typedef struct {
    PathWarp *warps;
    unsigned unfinished;
    PathBarrier barriers[UNNAMED_BARRIER + 1];
    Phase phase;
    double tensor_free[MOST_SUBCORES], mmas_done, tma_free;
    double end;
} PathBlock;

typedef struct {
    const Chains *chains;
    const Config *config;
    Conditions conditions;
    PathWarp *warps;
    PathBlock *blocks;
    unsigned warp_count, in_block;
    ARRAY(PathMbarrier) mbarriers;
    double *code_ready, *constants_ready; // by line; 0 for one that has not been asked for
} Search;

static inline void pending_close(Pending *pending) {
    pending->done[pending->issued++ % PENDING_KEPT] = pending->latest;
}

// When no more than `left` are still pending.
static inline double pending_wait(const Pending *pending, uint64_t left) {
    return left < min_u64(pending->issued, PENDING_KEPT)
               ? pending->done[(pending->issued - left - 1) % PENDING_KEPT]
               : 0;
}

// Faster than fmax, which must allow for NaNs.
static inline double later(double a, double b) {
    return a > b ? a : b;
}

// The latency past the L1 of a step that may have one.
double trip_of(const Search *search, Step step);

// Carries out a step that has issued, and is not arithmetic or an access.
void path_act(Search *search, PathWarp *warp, Step step);

// Whether the warp may go on. `regardless` makes it so.
bool path_release(Search *search, PathWarp *warp, bool regardless);

void path_end_warp(Search *search, PathWarp *warp);
void path_begin_pairs(Search *search);
