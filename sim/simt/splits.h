// Counts how often the warps of a trace ran each instruction, and how often their lanes parted
// there.
#pragma once

#include "sim/source/source.h"
#include "sim/stats/flow_result.h"

// Reads a recorded source once through, and adds to `weights`, which has one for each instruction.
// False if the source fails.
bool count_splits(Source *recorded, BranchWeight *weights);
