#include "sim/runtime/cuda/properties.h"

#include <string.h>

enum {
    NAME_BYTES = 256,
    IDENTITY_BYTES = 284, // the name, UUID and LUID
    STRUCT_BYTES_IN_12 = 1032,
    STRUCT_BYTES_IN_13 = 1008,
    LAST_ATTRIBUTE = 147,
};

// A preset gives only the bandwidth. Programs work it out as twice the clock times the width, so
// these two are made to agree with it: channels are taken to be 64 bits wide, as in HBM2.
static uint64_t memory_bus_bits(const Config *config) {
    return 64 * config->dram_channels;
}

static uint64_t memory_kilohertz(const Config *config) {
    return config->dram_bandwidth * 8 / 2 / memory_bus_bits(config) / 1000;
}

static int saturated(uint64_t value) {
    return (int)min_u64(value, INT32_MAX);
}

typedef enum { PROPERTY_INT, PROPERTY_OLD_INT, PROPERTY_SIZE } PropertyType;

static void put_field(char *fields, size_t *offset, PropertyType type, uint64_t value) {
    if (type == PROPERTY_OLD_INT && runtime_version >= 13000)
        return;
    int narrow = saturated(value);
    size_t size = type == PROPERTY_SIZE ? sizeof value : sizeof narrow;
    *offset = round_up(*offset, size);
    memcpy(fields + *offset, type == PROPERTY_SIZE ? (void *)&value : &narrow, size);
    *offset += size;
}

static CudaError get_properties(const Runtime *runtime, char *fields, int device) {
    const Config *config = &runtime->device.config;
    if (!fields)
        return cudaErrorInvalidValue;
    if (device)
        return cudaErrorInvalidDevice;
    memset(fields, 0, runtime_version >= 13000 ? STRUCT_BYTES_IN_13 : STRUCT_BYTES_IN_12);
    snprintf(fields, NAME_BYTES, "%s", device_name(config));
    size_t offset = IDENTITY_BYTES;
#define PROPERTY(type, name, number, value) put_field(fields, &offset, PROPERTY_##type, value);
#define UNSET(ints) offset += (ints) * sizeof(int);
#include "sim/runtime/cuda/properties.def"
#undef PROPERTY
#undef UNSET
    return cudaSuccess;
}

API(cudaGetDeviceProperties, char *fields, int device) {
    return leave(get_properties(enter(), fields, device));
}

API(cudaGetDeviceProperties_v2, char *fields, int device) {
    return cudaGetDeviceProperties(fields, device);
}

static CudaError get_attribute(const Runtime *runtime, int *answer, int attribute, int device) {
    const Config *config = &runtime->device.config;
    if (device)
        return cudaErrorInvalidDevice;
    if (attribute < 1 || attribute > LAST_ATTRIBUTE)
        return cudaErrorInvalidValue;
    uint64_t values[LAST_ATTRIBUTE + 1] = {0};
#define PROPERTY(type, name, number, value) values[number] = (value);
#define UNSET(ints)
#include "sim/runtime/cuda/properties.def"
#undef PROPERTY
#undef UNSET
    return ANSWER(answer, saturated(values[attribute]));
}

API(cudaDeviceGetAttribute, int *answer, int attribute, int device) {
    return leave(get_attribute(enter(), answer, attribute, device));
}
