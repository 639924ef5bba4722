// What the GPU says about itself, in HIP's layouts.
#pragma once

#include "sim/api/cuda/properties.h"

enum { HIP_NAME_BYTES = 256 };

// hipDeviceProp_t up to ROCm 5. Fields named `unset` stay 0.
typedef struct {
    char name[HIP_NAME_BYTES];
    size_t memory, shared_per_block;
    int registers, lanes, threads_per_block, block[3], grid[3];
    int clock, memory_clock, memory_bus_bits;
    size_t constant_memory;
    int major, minor, cus, l2_size, threads_per_cu, compute_mode, counter_clock;
    unsigned features;
    int concurrent_kernels, unset_domain, pci_bus, unset_device;
    size_t shared_per_cu;
    int unset_board, maps_host_memory, processor_number;
    char processor[HIP_NAME_BYTES];
    int unset_integrated, cooperative, unset_textures[8];
    void *unset_registers[2];
    size_t pitch, alignment, pitch_alignment;
    int unset_system[9], managed, unset_direct, concurrent_managed, unset_pageable[2];
} OldProperties;

typedef struct {
    char as_in_cuda_12[1160]; // with what is reserved
    char processor[HIP_NAME_BYTES];
    size_t shared_per_cu;
    int counter_clock;
    unsigned features;
    uint64_t unset[5];
} HipProperties;

_Static_assert(sizeof(OldProperties) == 792 && sizeof(HipProperties) == 1472, "HIP's ABI");

Status get_old_hip_properties(const Caller *caller, OldProperties *properties);
Status get_hip_properties(const Caller *caller, HipProperties *properties);

// Those that are not named here are 0.
Status get_hip_attribute(const Caller *caller, int *answer, int attribute);
