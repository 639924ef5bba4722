// The times in a ROCm capture, which are what a prediction is scored against.
#pragma once

#include "sim/trace/rocm/dispatch.h"

// Summed over the waves. As in the model, an instruction is charged the cycles from the issue of
// the one before it until its own, and a wave's last is charged the rest of its life.
typedef struct {
    uint64_t executed, cycles;
} RecordedRow;

// `rows` has a zeroed entry for each of the dispatch's.
bool add_up_recorded_rows(const Dispatch *dispatch, RecordedRow *rows, Error *error);
