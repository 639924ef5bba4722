// The arguments of the calls that encode a tensor map.
#pragma once

#include "isa/tensor_map.h"
#include "sim/api/api.h"

typedef struct {
    unsigned type, rank;
    const void *address;
    const uint64_t *sizes, *pitches;
    const uint32_t *box, *steps;
    unsigned interleave, swizzle, promotion, fill;
} Tiling;

// What an im2col map has in place of a box. The corners are given for so many `axes`.
typedef struct {
    const int *lower, *upper;
    unsigned axes;
    uint32_t channels, pixels;
    WideMode wide;
} Window;

// `window` is NULL for a tiled map.
Status encode_tensor_map(uint8_t *bytes, Tiling given, const Window *window);

Status encode_im2col(uint8_t *bytes, Tiling given, Window window);
Status encode_wide(uint8_t *bytes, Tiling given, Window window, unsigned mode);
Status replace_address(uint8_t *bytes, const void *address);
