// Checking copies and fills, and turning them into work.
#pragma once

#include "sim/api/cuda/runtime.h"

typedef struct {
    void *to;
    size_t pitch;
    unsigned value, value_bytes;
    size_t width, height; // the width is in values
} Fill2D;

Copy3D linear_copy(void *to, const void *from, size_t bytes, CopyKind kind);

CudaError prepare_copy(const Runtime *runtime, const Copy3D *copy, Work *work);
CudaError prepare_fill(const Runtime *runtime, PitchedPointer to, Extent extent, unsigned value,
                       unsigned value_bytes, Work *work);
CudaError prepare_fill_2d(const Runtime *runtime, const Fill2D *fill, Work *work);

CudaError copy_later(Runtime *runtime, const Copy3D *copy, Handle stream);
CudaError copy_now(Runtime *runtime, const Copy3D *copy);
