// The static analysis behind `lanesim flow`.
#pragma once

#include "isa/sass/listing.h"
#include "sim/stats/flow_result.h"

// Fills in all but the name and the architecture.
void kernel_flow_analyse(KernelFlow *flow, const Listing *listing);
void kernel_flow_free(KernelFlow *flow);
