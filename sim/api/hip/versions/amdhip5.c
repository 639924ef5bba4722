// What is particular to libamdhip64.so.5.
#include "sim/api/cuda/api.h"

PUBLIC const ApiVersion lanesim_api = {ISA_AMDGPU, 50200000};
