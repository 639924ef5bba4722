// Launching kernels.
#pragma once

#include "sim/api/cuda/runtime.h"

typedef struct {
    bool cooperative;
    bool programmatic; // it may start before the kernel that it follows has ended
    Dim3 cluster;      // all 0 if it names none
} LaunchOptions;

// Checks the launch as CUDA would, and copies its arguments. On failure the work is empty.
CudaError prepare_launch(Runtime *runtime, const KernelCall *given, LaunchOptions options,
                         Work *work);
