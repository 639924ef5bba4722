// Finding and running the programs that only some commands need, such as nvdisasm.
#pragma once

#include "sim/base/error.h"

// The path of a CUDA tool, newly allocated; or NULL, with an error that says how to get it. Looks
// in $LANESIM_TOOLS (folders with ':' between), on PATH, and in $CUDA_HOME/bin and
// /usr/local/cuda/bin.
char *find_cuda_tool(const char *name, Error *error);

// Runs `words`, which ends with NULL, and adds its standard output to `output`. If it fails, the
// error has what it wrote to standard error.
bool run_tool(const char *const *words, Text *output, Error *error);
