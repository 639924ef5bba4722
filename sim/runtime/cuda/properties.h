// What the GPU says about itself, from its configuration.
#pragma once

#include "sim/runtime/cuda/runtime.h"

// Limits of every GPU that CUDA 12 runs on.
enum { MAX_BLOCK_DEPTH = 64, MAX_GRID_WIDTH = INT32_MAX, MAX_GRID_HEIGHT = 65535 };
enum { PITCH_ALIGNMENT = 512 };

static inline const char *device_name(const Config *config) {
    return config->description ? config->description : config->name;
}

// The most that a kernel can ask for.
static inline uint64_t most_shared_per_block(const Config *config) {
    return config->shared_size - min_u64(config->shared_size, config->shared_reserved);
}

// What it may have without asking.
static inline uint64_t default_shared_per_block(const Config *config) {
    return min_u64(KIB(48), most_shared_per_block(config));
}
