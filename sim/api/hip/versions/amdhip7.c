// What is particular to libamdhip64.so.7.
#include "sim/api/cuda/api.h"

PUBLIC const ApiVersion lanesim_api = {ISA_AMDGPU, 70000000};
