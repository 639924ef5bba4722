// The calls of cuBLASLt that do work.
#pragma once

#include "sim/api/cublas/descriptors.h"

// The arrays are of A, B, C and D.
typedef struct {
    const MatmulDescriptor *descriptor;
    const Layout *layouts[4];
    uint64_t addresses[4];
    const void *alpha, *beta;
} MatmulCall;

typedef struct {
    uint64_t algorithm[8];
    size_t workspace_bytes;
    int status;
    float waves;
    int reserved[4];
} HeuristicResult;

Status call_matmul(BlasStream stream, MatmulCall call);
// The one algorithm, which chooses its kernel when it runs. The call need have only descriptors.
Status find_algorithm(Caller *caller, MatmulCall call, int room, HeuristicResult *results,
                      int *count);
// C = alpha A + beta B.
Status call_transform(BlasStream stream, const TransformDescriptor *descriptor, MatmulCall call);
