// Running whichever lanes of a warp its user chooses. Convergence barriers and yields then do
// nothing. The compiler uses uniform registers where it knows the warp to be whole, so each lane
// gets its own copy of them.
#pragma once

#include "isa/sass/semantics/operation.h"

enum { UNIFORM_REGISTERS = 128 };

struct LaneUniforms {
    Row rows[UNIFORM_REGISTERS];
    uint64_t differing[UNIFORM_REGISTERS / 64]; // only these rows are in use
};

// After warp_reset.
void steering_begin(SassWarp *warp);
// Makes the first path as many of `lanes` as can run `operation` at once.
void steering_choose(SassWarp *warp, const Operation *operation, uint32_t lanes);
// In place of operation_run.
void steering_run(Step *step);
