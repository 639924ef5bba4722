#pragma once

#include "isa/dataflow.h"
#include "isa/sass/listing.h"

// One that cannot be executed is taken to vary. A call writes what the ABI lets its callee change.
Dataflow sass_dataflow(const Listing *listing, size_t index);
