// What the GPU says about itself, from its configuration.
#pragma once

#include "sim/api/api.h"
#include "sim/driver/launches.h"
#include "sim/driver/memory.h"

typedef enum {
#define PROPERTY(type, name, number, value) DEVICE_##name,
#define UNSET(ints)
#include "sim/api/cuda/properties.def"
#undef PROPERTY
#undef UNSET
    DEVICE_PROPERTY_COUNT
} DeviceProperty;

// CUdevprop.
typedef struct {
    int threads_per_block, block[3], grid[3];
    int shared_per_block, constant_bytes, lanes, pitch, registers, clock, texture_alignment;
} DriverProperties;

static inline int saturated(uint64_t value) {
    return (int)min_u64(value, INT32_MAX);
}

// Ten times the major version, plus the minor.
static inline uint64_t capability_of(uint64_t arch) {
    return isa_of(arch) == ISA_AMDGPU ? (arch >> 8) * 10 + (arch >> 4) % 16 : arch;
}

static inline const char *device_name(const Config *config) {
    return config->description ? config->description : config->name;
}

// A property of the `config` that is in scope.
#define OF(name) saturated(device_property(config, DEVICE_##name))

uint64_t device_property(const Config *config, DeviceProperty property);

// It depends only on the GPU's name.
Status get_uuid(const Caller *caller, char *uuid);

// Writes the part of cudaDeviceProp that is not reserved, as CUDA 12 has it or else as 13 does.
void write_properties(const Caller *caller, bool as_in_12, char *fields);

Status get_properties(const Caller *caller, char *fields, bool as_in_12);
Status get_device_attribute(const Config *config, int *answer, int attribute);
Status get_driver_properties(const Caller *caller, DriverProperties *properties);
Status get_capability(const Caller *caller, int *major, int *minor);
Status get_device_name(const Caller *caller, char *name, int size);
Status get_pci_address(char *address, int size);

// The domain before the bus, and the function after the device, may be left out.
Status find_by_pci_address(int *ordinal, const char *address);

// The link to the host is taken to be PCIe, which has none of these.
Status get_host_atomics(unsigned *capabilities, const int *operations, unsigned count);
