// What the GPU says about itself, in HIP's layouts.
#include "sim/api/cuda/properties.h"
#include "sim/api/hip/hip.h"

#include <string.h>

enum { NAME_BYTES = 256 };

// Of hipDeviceArch_t's bits, all but funnel shifts, __syncthreads_count and its kin, surfaces and
// nested launches.
enum { FEATURES = 0x97ff };

// hipDeviceProp_t up to ROCm 5. Fields named `unset` stay 0.
typedef struct {
    char name[NAME_BYTES];
    size_t memory, shared_per_block;
    int registers, lanes, threads_per_block, block[3], grid[3];
    int clock, memory_clock, memory_bus_bits;
    size_t constant_memory;
    int major, minor, cus, l2_size, threads_per_cu, compute_mode, counter_clock;
    unsigned features;
    int unset_pci[4];
    size_t shared_per_cu;
    int unset_board, maps_host_memory, processor_number;
    char processor[NAME_BYTES];
    int unset_integrated, cooperative, unset_textures[8];
    void *unset_registers[2];
    size_t pitch, alignment, pitch_alignment;
    int unset_system[9], managed, unset_direct, concurrent_managed, unset_pageable[2];
} OldProperties;

typedef struct {
    char as_in_cuda_12[1160]; // with what is reserved
    char processor[NAME_BYTES];
    size_t shared_per_cu;
    int counter_clock;
    unsigned features;
    uint64_t unset[5];
} Properties;

_Static_assert(sizeof(OldProperties) == 792 && sizeof(Properties) == 1472, "HIP's ABI");

#define OF(name) saturated(device_property(config, DEVICE_##name))

static void name_processor(const Config *config, char *name) {
    snprintf(name, NAME_BYTES, "%s:sramecc+:xnack-", label_arch(config->gpu_arch).text);
}

static CudaError check_query(const void *answer, int device) {
    return !answer ? cudaErrorInvalidValue : device ? cudaErrorInvalidDevice : cudaSuccess;
}

API(hipGetDeviceProperties, OldProperties *properties, int device) {
    const Config *config = &enter()->device.config;
    CudaError status = check_query(properties, device);
    if (status)
        return leave(status);
    *properties =
        (OldProperties){.memory = config->dram_size,
                        .shared_per_block = default_shared_per_block(config),
                        .registers = OF(regsPerBlock),
                        .lanes = OF(warpSize),
                        .threads_per_block = OF(maxThreadsPerBlock),
                        .block = {OF(maxThreadsDimX), OF(maxThreadsDimY), OF(maxThreadsDimZ)},
                        .grid = {OF(maxGridSizeX), OF(maxGridSizeY), OF(maxGridSizeZ)},
                        .clock = OF(clockRate),
                        .memory_clock = OF(memoryClockRate),
                        .memory_bus_bits = OF(memoryBusWidth),
                        .constant_memory = (size_t)OF(totalConstMem),
                        .major = OF(major),
                        .minor = OF(minor),
                        .cus = OF(multiProcessorCount),
                        .l2_size = OF(l2CacheSize),
                        .threads_per_cu = OF(maxThreadsPerMultiProcessor),
                        .counter_clock = OF(clockRate),
                        .features = FEATURES,
                        .shared_per_cu = config->shared_size,
                        .maps_host_memory = OF(canMapHostMemory),
                        .processor_number = 10 * (int)capability_of(config->gpu_arch) +
                                            (int)(config->gpu_arch % 16),
                        .cooperative = OF(cooperativeLaunch),
                        .pitch = (size_t)OF(memPitch),
                        .alignment = PITCH_ALIGNMENT,
                        .pitch_alignment = (size_t)OF(texturePitchAlignment),
                        .managed = OF(managedMemory),
                        .concurrent_managed = OF(concurrentManagedAccess)};
    snprintf(properties->name, NAME_BYTES, "%s", device_name(config));
    name_processor(config, properties->processor);
    return leave(cudaSuccess);
}

API(hipGetDevicePropertiesR0600, Properties *properties, int device) {
    const Config *config = &enter()->device.config;
    CudaError status = check_query(properties, device);
    if (status)
        return leave(status);
    *properties = (Properties){
        .shared_per_cu = config->shared_size, .counter_clock = OF(clockRate), .features = FEATURES};
    write_properties(config, true, properties->as_in_cuda_12);
    name_processor(config, properties->processor);
    return leave(cudaSuccess);
}

// Those that are not named here are 0.
API(hipDeviceGetAttribute, int *answer, int attribute, int device) {
    enum {
        COMMON_END = 96,
        AMD_FIRST = 10000,
        WALL_CLOCK = 10017,
        AMD_END = 10024,
        WALL_CLOCK_KILOHERTZ = 100000
    };
    static const struct {
        int attribute;
        DeviceProperty property;
    } known[] = {{2, DEVICE_asyncEngineCount},
                 {3, DEVICE_canMapHostMemory},
                 {4, DEVICE_canUseHostPointerForRegisteredMem},
                 {5, DEVICE_clockRate},
                 {9, DEVICE_concurrentManagedAccess},
                 {10, DEVICE_cooperativeLaunch},
                 {12, DEVICE_deviceOverlap},
                 {14, DEVICE_globalL1CacheSupported},
                 {19, DEVICE_l2CacheSize},
                 {20, DEVICE_localL1CacheSupported},
                 {23, DEVICE_major},
                 {24, DEVICE_managedMemory},
                 {25, DEVICE_maxBlocksPerMultiProcessor},
                 {26, DEVICE_maxThreadsDimX},
                 {27, DEVICE_maxThreadsDimY},
                 {28, DEVICE_maxThreadsDimZ},
                 {29, DEVICE_maxGridSizeX},
                 {30, DEVICE_maxGridSizeY},
                 {31, DEVICE_maxGridSizeZ},
                 {55, DEVICE_maxThreadsDimX},
                 {56, DEVICE_maxThreadsPerBlock},
                 {57, DEVICE_maxThreadsPerMultiProcessor},
                 {58, DEVICE_memPitch},
                 {59, DEVICE_memoryBusWidth},
                 {60, DEVICE_memoryClockRate},
                 {61, DEVICE_minor},
                 {63, DEVICE_multiProcessorCount},
                 {71, DEVICE_regsPerBlock},
                 {72, DEVICE_regsPerMultiprocessor},
                 {73, DEVICE_reservedSharedMemPerBlock},
                 {74, DEVICE_sharedMemPerBlock},
                 {75, DEVICE_sharedMemPerBlockOptin},
                 {76, DEVICE_sharedMemPerMultiprocessor},
                 {77, DEVICE_singleToDoublePrecisionPerfRatio},
                 {79, DEVICE_surfaceAlignment},
                 {81, DEVICE_textureAlignment},
                 {82, DEVICE_texturePitchAlignment},
                 {83, DEVICE_totalConstMem},
                 {84, DEVICE_totalGlobalMem},
                 {85, DEVICE_unifiedAddressing},
                 {87, DEVICE_warpSize},
                 {88, DEVICE_memoryPoolsSupported},
                 {90, DEVICE_hostRegisterSupported},
                 {10000, DEVICE_clockRate},
                 {10002, DEVICE_sharedMemPerMultiprocessor},
                 {10015, DEVICE_multiProcessorCount}};
    const Config *config = &enter()->device.config;
    if (device || attribute < 0 || (attribute >= COMMON_END && attribute < AMD_FIRST) ||
        attribute >= AMD_END)
        return leave(device ? cudaErrorInvalidDevice : cudaErrorInvalidValue);
    uint64_t value = attribute == WALL_CLOCK ? WALL_CLOCK_KILOHERTZ : 0;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].attribute == attribute)
            value = device_property(config, known[i].property);
    }
    return leave(ANSWER(answer, saturated(value)));
}

API(hipDeviceComputeCapability, int *major, int *minor, int device) {
    const Config *config = &enter()->device.config;
    CudaError status = check_query(major, device);
    if (status)
        return leave(status);
    *major = OF(major);
    return leave(ANSWER(minor, OF(minor)));
}
