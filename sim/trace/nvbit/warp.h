// Follows one warp through its records, to tell the active lanes from the predicate and to notice
// records that are missing.
#pragma once

#include "sim/source/source.h"

// Lanes that last ran together, and went the same way.
typedef struct {
    uint32_t lanes;
    bool converging; // they have come to a convergence point, and go on with the others that have
    uint64_t pc;     // NO_TARGET after a branch
} IdlePath;

// All zero before the warp's first record.
typedef struct {
    uint64_t records;
    uint64_t pc, next_pc; // of the last record, and of the instruction after it in memory
    Action action;
    bool transferred_control, scattered;
    LaneMask active, guard;
    LaneMask seen, exited;
    bool ended;     // every lane that was seen has exited
    bool half_copy; // raw traces give an asynchronous copy two lines, and one has come
    unsigned idle_count;
    IdlePath idle[WARP_LANES]; // oldest first
} WarpTracker;

// What is known of an instruction beyond its opcode.
typedef struct {
    bool may_be_guarded;
    bool scatters; // each lane has a target of its own
} Steering;

// Whether lanes of the last record reached `instruction` with no branch and no records between.
bool tracker_finds_gap(const WarpTracker *tracker, const Instruction *instruction, LaneMask mask);

// Sets `record->active` from its guard and the paths so far: a lane leaves a path only at a branch
// or an exit.
void tracker_advance(WarpTracker *tracker, const Instruction *instruction, Steering steering,
                     Record *record);
