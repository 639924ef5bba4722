#include "sim/api/cuda/properties.h"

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

uint64_t device_property(const Config *config, DeviceProperty property) {
    const uint64_t values[DEVICE_PROPERTY_COUNT] = {
#define PROPERTY(type, name, number, value) (value),
#define UNSET(ints)
#include "sim/api/cuda/properties.def"
#undef PROPERTY
#undef UNSET
    };
    return values[property];
}

typedef enum { PROPERTY_INT, PROPERTY_OLD_INT, PROPERTY_SIZE, PROPERTY_UNSET } PropertyType;

static const struct {
    PropertyType type;
    DeviceProperty property;
    int attribute;
    size_t unset_ints;
} layout[] = {
#define PROPERTY(type, name, number, value) {PROPERTY_##type, DEVICE_##name, number, 0},
#define UNSET(ints) {PROPERTY_UNSET, 0, 0, ints},
#include "sim/api/cuda/properties.def"
#undef PROPERTY
#undef UNSET
};

void write_properties(const Config *config, bool as_in_12, char *fields) {
    snprintf(fields, NAME_BYTES, "%s", device_name(config));
    size_t offset = IDENTITY_BYTES;
    for (size_t i = 0; i < COUNT_OF(layout); i++) {
        PropertyType type = layout[i].type;
        offset += layout[i].unset_ints * sizeof(int);
        if (type == PROPERTY_UNSET || (type == PROPERTY_OLD_INT && !as_in_12))
            continue;
        uint64_t value = device_property(config, layout[i].property);
        int narrow = saturated(value);
        size_t size = type == PROPERTY_SIZE ? sizeof value : sizeof narrow;
        offset = round_up(offset, size);
        memcpy(fields + offset, type == PROPERTY_SIZE ? (void *)&value : &narrow, size);
        offset += size;
    }
}

API(cudaGetDeviceProperties, char *fields, int device) {
    const Config *config = &enter()->device.config;
    if (!fields || device)
        return leave(fields ? cudaErrorInvalidDevice : cudaErrorInvalidValue);
    bool as_in_12 = lanesim_api.version < 13000;
    memset(fields, 0, as_in_12 ? STRUCT_BYTES_IN_12 : STRUCT_BYTES_IN_13);
    write_properties(config, as_in_12, fields);
    return leave(cudaSuccess);
}

API(cudaGetDeviceProperties_v2, char *fields, int device) {
    return cudaGetDeviceProperties(fields, device);
}

API(cudaDeviceGetAttribute, int *answer, int attribute, int device) {
    const Config *config = &enter()->device.config;
    if (device || attribute < 1 || attribute > LAST_ATTRIBUTE)
        return leave(device ? cudaErrorInvalidDevice : cudaErrorInvalidValue);
    uint64_t value = 0;
    for (size_t i = 0; i < COUNT_OF(layout); i++) {
        if (layout[i].attribute == attribute)
            value = device_property(config, layout[i].property);
    }
    return leave(ANSWER(answer, saturated(value)));
}
