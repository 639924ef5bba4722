// What is particular to libamdhip64.so.5. Its calls are in a library that all versions share.
#include "sim/runtime/cuda/api.h"

PUBLIC const int lanesim_runtime_version = 50200000;
