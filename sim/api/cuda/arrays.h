// CUDA arrays. They are kept row by row, as pitched memory is.
#pragma once

#include "sim/api/cuda/runtime.h"

typedef struct {
    ChannelFormat format;
    Extent extent; // as it was asked for: in texels, and 0 along an axis that it lacks
    unsigned flags;
    Image image;
} CudaArray;

// Fills in the image's channels.
CudaError describe_channels(const ChannelFormat *format, Image *image);
