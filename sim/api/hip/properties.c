#include "sim/api/hip/properties.h"

#include <string.h>

// Of hipDeviceArch_t's bits, all but funnel shifts, __syncthreads_count and its kin, surfaces and
// nested launches.
enum { FEATURES = 0x97ff };

static void name_processor(const Config *config, char *name) {
    snprintf(name, HIP_NAME_BYTES, "%s:sramecc+:xnack-", label_arch(config->gpu_arch).text);
}

Status get_old_hip_properties(const Caller *caller, OldProperties *properties) {
    const Config *config = gpu_of(caller);
    if (!properties)
        return STATUS_BAD_VALUE;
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
                        .concurrent_kernels = OF(concurrentKernels),
                        .pci_bus = OF(pciBusID),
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
    snprintf(properties->name, HIP_NAME_BYTES, "%s", device_name(config));
    name_processor(config, properties->processor);
    return STATUS_OK;
}

Status get_hip_properties(const Caller *caller, HipProperties *properties) {
    const Config *config = gpu_of(caller);
    if (!properties)
        return STATUS_BAD_VALUE;
    *properties = (HipProperties){
        .shared_per_cu = config->shared_size, .counter_clock = OF(clockRate), .features = FEATURES};
    write_properties(caller, true, properties->as_in_cuda_12);
    name_processor(config, properties->processor);
    return STATUS_OK;
}

// By the numbers of hipDeviceAttribute_t.
static const struct {
    int attribute;
    DeviceProperty property;
} known[] = {{0, DEVICE_ECCEnabled},
             {2, DEVICE_asyncEngineCount},
             {3, DEVICE_canMapHostMemory},
             {4, DEVICE_canUseHostPointerForRegisteredMem},
             {5, DEVICE_clockRate},
             {8, DEVICE_concurrentKernels},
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
             {67, DEVICE_pciBusID},
             {71, DEVICE_regsPerBlock},
             {72, DEVICE_regsPerMultiprocessor},
             {73, DEVICE_reservedSharedMemPerBlock},
             {74, DEVICE_sharedMemPerBlock},
             {75, DEVICE_sharedMemPerBlockOptin},
             {76, DEVICE_sharedMemPerMultiprocessor},
             {77, DEVICE_singleToDoublePrecisionPerfRatio},
             {78, DEVICE_streamPrioritiesSupported},
             {79, DEVICE_surfaceAlignment},
             {81, DEVICE_textureAlignment},
             {82, DEVICE_texturePitchAlignment},
             {83, DEVICE_totalConstMem},
             {84, DEVICE_totalGlobalMem},
             {85, DEVICE_unifiedAddressing},
             {87, DEVICE_warpSize},
             {88, DEVICE_memoryPoolsSupported},
             {89, DEVICE_virtualMemory},
             {90, DEVICE_hostRegisterSupported},
             {10000, DEVICE_clockRate},
             {10002, DEVICE_sharedMemPerMultiprocessor},
             {10013, DEVICE_wideMemoryOperations},
             {10015, DEVICE_multiProcessorCount}};

Status get_hip_attribute(const Caller *caller, int *answer, int attribute) {
    enum {
        COMMON_END = 96,
        AMD_FIRST = 10000,
        WALL_CLOCK = 10017,
        XCCS,
        VGPRS_OF_THREAD,
        AMD_END = 10024,
        WALL_CLOCK_KILOHERTZ = 100000,
        ADDRESSABLE_VGPRS = 512 // with the accumulation registers
    };
    const Config *config = gpu_of(caller);
    if (attribute < 0 || (attribute >= COMMON_END && attribute < AMD_FIRST) || attribute >= AMD_END)
        return STATUS_BAD_VALUE;
    uint64_t value = attribute == WALL_CLOCK        ? WALL_CLOCK_KILOHERTZ
                     : attribute == XCCS            ? config->l2_partitions
                     : attribute == VGPRS_OF_THREAD ? ADDRESSABLE_VGPRS
                                                    : 0;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].attribute == attribute)
            value = device_property(config, known[i].property);
    }
    return ANSWER(answer, saturated(value));
}
