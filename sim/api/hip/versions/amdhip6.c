// What is particular to libamdhip64.so.6.
#include "sim/api/cuda/api.h"

PUBLIC const ApiVersion lanesim_api = {ISA_AMDGPU, 60300000};
