// What the GPU says about itself, from its configuration.
#pragma once

#include "sim/api/cuda/runtime.h"

enum { MAX_GRID_WIDTH = INT32_MAX, PITCH_ALIGNMENT = 512 };

typedef enum {
#define PROPERTY(type, name, number, value) DEVICE_##name,
#define UNSET(ints)
#include "sim/api/cuda/properties.def"
#undef PROPERTY
#undef UNSET
    DEVICE_PROPERTY_COUNT
} DeviceProperty;

uint64_t device_property(const Config *config, DeviceProperty property);

// Writes the part of cudaDeviceProp that is not reserved, as CUDA 12 has it or else as 13 does.
void write_properties(const Config *config, bool as_in_12, char *fields);

static inline int saturated(uint64_t value) {
    return (int)min_u64(value, INT32_MAX);
}

// Ten times the major version, plus the minor.
static inline uint64_t capability_of(uint64_t arch) {
    return isa_of(arch) == ISA_AMDGPU ? (arch >> 8) * 10 + (arch >> 4) % 16 : arch;
}

static inline uint64_t max_block_depth(const Config *config) {
    return lanesim_api.isa == ISA_AMDGPU ? config->sm_max_block_threads : 64;
}

static inline uint64_t max_grid_height(void) {
    return lanesim_api.isa == ISA_AMDGPU ? MAX_GRID_WIDTH : 65535;
}

static inline const char *device_name(const Config *config) {
    return config->description ? config->description : config->name;
}

// The most that a kernel can ask for.
static inline uint64_t most_shared_per_block(const Config *config) {
    return config->shared_size - min_u64(config->shared_size, config->shared_reserved);
}

// What it may have without asking.
static inline uint64_t default_shared_per_block(const Config *config) {
    return min_u64(lanesim_api.isa == ISA_AMDGPU ? UINT64_MAX : KIB(48),
                   most_shared_per_block(config));
}
