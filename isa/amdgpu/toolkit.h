// Compiling HIP source, with ROCm if there is one and otherwise with a distribution's packages.
#pragma once

#include "sim/base/error.h"

// `options` end with NULL, and include the source and the output. They come after the usual ones.
bool compile_hip(unsigned arch, const char *const *options, Error *error);
