// Imports what `rocprofv3 --att` writes. Each dispatch becomes a launch that is an excerpt.
#pragma once

#include "sim/trace/lst/writer.h"
#include "sim/trace/options.h"
#include "sim/trace/origins.h"
#include "sim/trace/rocm/folder.h"

bool rocm_import(const char *path, const TraceOptions *options, LstWriter *writer, Origins *origins,
                 Error *error);
