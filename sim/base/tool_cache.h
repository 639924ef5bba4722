// Keeps what slow tools make, by the XXH3 of their input, under $XDG_CACHE_HOME/lanesim or
// ~/.cache/lanesim. With no cache they are only slower.
#pragma once

#include "sim/base/bytes.h"
#include "sim/base/error.h"

// Newly allocated, or NULL if there is nowhere for a cache.
char *tool_cache_folder(void);

// `input` and `output` are paths. If the tool writes no output, its result is what it prints and a
// zero byte.
typedef bool (*ToolJob)(const char *target, const char *input, const char *output, Text *printed,
                        Error *error);

// `target` tells apart the jobs that one input can be given to. It is freed.
bool run_cached(ToolJob job, char *target, const Bytes *input, Bytes *result, Error *error);
// The same, if an earlier run has done the job.
bool find_cached(const char *target, const Bytes *input, Bytes *result);
