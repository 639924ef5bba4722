// A block of another source, taken apart into its threads, so that other warps can be formed of
// them. A thread's home warp is the one that the other source has it in.
//
// Each home warp is read ahead into a window, so a program executes just as it does with no such
// warps, only sooner than its threads are issued. Block barriers are counted here, by home warps,
// because the warps that are formed are not the ones that the program counts.
#pragma once

#include "sim/simt/window.h"

enum { MOST_HOME_WARPS = 64 };

// A bit for each home warp.
typedef uint64_t WarpSet;

typedef struct {
    uint32_t lanes[MOST_HOME_WARPS];
} ThreadSet;

typedef struct BlockThreads BlockThreads;

typedef struct {
    BlockThreads *block;
    SourceWarp *inner;
    Window window;
    LanePlaces places; // Its live lanes are those whose next instruction is known.
    LaneMask threads;
    LaneMask alive;  // They have not exited.
    LaneMask parked; // They have issued a block barrier that has not opened since.
    // These have issued their part of the collective at that position, and others have not.
    LaneMask exchanging;
    uint64_t collectives[WARP_LANES];
    bool is_read; // The other source has no more of it.
    uint8_t barrier;
    uint64_t barrier_threads;
    uint64_t after_poll; // the position after its latest poll; 0 before the first
    uint64_t poll_pc;
} HomeWarp;

typedef struct {
    unsigned arrived;
    unsigned expected; // 0 for all the home warps that are left
    WarpSet waiting;
} HomeBarrier;

struct BlockThreads {
    const Source *inner;
    const FlowGraph *graph;
    // A window is read until each aligned group of this many lanes has something to run.
    unsigned group_lanes;
    HomeWarp *warps;
    unsigned count;
    Cycle now;

    HomeBarrier barriers[BLOCK_BARRIERS + 1];
    bool barriers_ambiguous; // Unnamed barriers may have been taken for one another.
    WarpSet unfinished, waiting;
    WarpSet stale; // Their places must be found again.

    // These only grow, until their user clears them.
    WarpSet changed;  // Their places are not as they were.
    WarpSet released; // A barrier has let them go.

    bool filled_window; // Some threads had to wait because a window could hold no more.
    bool is_damaged;    // A lane of an exact trace ran after its exit.
};

// Nothing is read until the first threads_settle.
void threads_open(BlockThreads *block, const Source *inner, const FlowGraph *graph,
                  const SourceBlock *opened, unsigned group_lanes);
void threads_close(BlockThreads *block);

// Runs those of a home warp's `lanes` that have the same record as the lowest. None may be held.
void threads_issue(BlockThreads *block, unsigned warp, LaneMask lanes, Record *record);
// Finds where the threads are after what has been issued. A program may execute, at `now`.
void threads_settle(BlockThreads *block, Cycle now);

// Whether a loop that has this instruction may be waiting for another thread, or for the clock.
bool may_poll(const FlowGraph *graph, uint32_t node);

static inline LaneMask runnable_lanes(const HomeWarp *home) {
    return home->places.live & ~home->places.held;
}

static inline const KeptRecord *kept_record(const HomeWarp *home, uint64_t position) {
    return &home->window.records.items[position - home->window.first_record];
}

// Whether none of these lanes will run again.
bool lanes_have_ended(const HomeWarp *home, LaneMask lanes);
