// The rest of the API. A program that names these still loads, and hears of it if it calls one.
#include "sim/api/cuda/runtime.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are AMD's
#include "sim/api/hip/unsupported.def"
// NOLINTEND(bugprone-reserved-identifier)
