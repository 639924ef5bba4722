// Launching kernels.
#pragma once

#include "sim/runtime/cuda/runtime.h"

// Checks the launch as CUDA would, and copies its arguments. On failure the work is empty.
CudaError prepare_launch(Runtime *runtime, const KernelCall *call, bool cooperative, Work *work);
