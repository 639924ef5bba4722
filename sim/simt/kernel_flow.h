// The static analysis behind `lanesim flow`.
#pragma once

#include "isa/sass/listing.h"
#include "sim/stats/flow_result.h"

// Fills in all but the names, the architecture and the launches. `weights` has one for each
// instruction, or is NULL.
void kernel_flow_analyse(KernelFlow *flow, const Listing *listing, const BranchWeight *weights);
void kernel_flow_free(KernelFlow *flow);
