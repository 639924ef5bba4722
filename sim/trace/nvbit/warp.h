// Follows one warp through its records, to tell the active lanes from the predicate and to notice
// records that are missing.
#pragma once

#include "sim/trace/source.h"

// All zero before the warp's first record.
typedef struct {
    uint64_t records;
    uint64_t pc, next_pc; // of the last record, and of the instruction after it in memory
    Action action;
    bool transferred_control;
    LaneMask active, guard;
    LaneMask seen, exited;
    bool ended;     // every lane that was seen has exited
    bool half_copy; // raw traces give an asynchronous copy two lines, and one has come
} WarpTracker;

// Whether lanes of the last record reached `instruction` with no branch and no records between.
bool tracker_finds_gap(const WarpTracker *tracker, const Instruction *instruction, LaneMask mask);

// Sets `record->active` from its guard and the path so far.
void tracker_advance(WarpTracker *tracker, const Instruction *instruction, bool may_be_guarded,
                     Record *record);
