// NVTX's ranges. Its headers load the library that NVTX_INJECTION64_PATH names, as they would a
// profiler's, and send their calls there.
#pragma once

// Those that a launch from this thread is in, as in sim/base/ranges.h. Newly allocated, or NULL.
char *nvtx_open_ranges(void);
