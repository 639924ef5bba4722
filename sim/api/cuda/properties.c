#include "sim/api/cuda/properties.h"

#include <string.h>
#include <xxhash.h>

enum {
    NAME_BYTES = 256,
    IDENTITY_BYTES = 284, // the name, UUID and LUID
    STRUCT_BYTES_IN_12 = 1032,
    STRUCT_BYTES_IN_13 = 1008,
    LAST_ATTRIBUTE = 147,
    PCI_BUS = 1,
    HBM_STACK_BITS = 1024,
};

// Programs work the bandwidth out as twice the clock times the width, so the clock agrees with it.
static uint64_t memory_bus_bits(const Config *config) {
    return config->dram_bus_width ? config->dram_bus_width : 64 * config->dram_channels;
}

// Whether it is NVIDIA's, and of that architecture or a later one.
static bool is_since(const Config *config, uint64_t arch) {
    return !is_amd(config) && config->gpu_arch >= arch;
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

typedef enum {
    PROPERTY_INT,
    PROPERTY_OLD_INT,
    PROPERTY_SIZE,
    PROPERTY_EXTRA,
    PROPERTY_UNSET
} PropertyType;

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

Status get_uuid(const Caller *caller, char *uuid) {
    const char *name = gpu_of(caller)->name;
    XXH128_hash_t hash = XXH3_128bits(name, strlen(name));
    if (uuid)
        memcpy(uuid, &hash, sizeof hash);
    return ok_if(uuid, STATUS_BAD_VALUE);
}

void write_properties(const Caller *caller, bool as_in_12, char *fields) {
    const Config *config = gpu_of(caller);
    get_uuid(caller, fields + NAME_BYTES);
    snprintf(fields, NAME_BYTES, "%s", device_name(config));
    size_t offset = IDENTITY_BYTES;
    for (size_t i = 0; i < COUNT_OF(layout); i++) {
        PropertyType type = layout[i].type;
        offset += layout[i].unset_ints * sizeof(int);
        if (type >= PROPERTY_EXTRA || (type == PROPERTY_OLD_INT && !as_in_12))
            continue;
        uint64_t value = device_property(config, layout[i].property);
        int narrow = saturated(value);
        size_t size = type == PROPERTY_SIZE ? sizeof value : sizeof narrow;
        offset = round_up(offset, size);
        memcpy(fields + offset, type == PROPERTY_SIZE ? (void *)&value : &narrow, size);
        offset += size;
    }
}

Status get_properties(const Caller *caller, char *fields, bool as_in_12) {
    if (!fields)
        return STATUS_BAD_VALUE;
    memset(fields, 0, as_in_12 ? STRUCT_BYTES_IN_12 : STRUCT_BYTES_IN_13);
    write_properties(caller, as_in_12, fields);
    return STATUS_OK;
}

Status get_device_attribute(const Config *config, int *answer, int attribute) {
    if (attribute < 1 || attribute > LAST_ATTRIBUTE)
        return STATUS_BAD_VALUE;
    uint64_t value = 0;
    for (size_t i = 0; i < COUNT_OF(layout); i++) {
        if (layout[i].attribute == attribute)
            value = device_property(config, layout[i].property);
    }
    return ANSWER(answer, saturated(value));
}

Status get_driver_properties(const Caller *caller, DriverProperties *properties) {
    const Config *config = gpu_of(caller);
    return ANSWER(properties,
                  (DriverProperties){OF(maxThreadsPerBlock),
                                     {OF(maxThreadsDimX), OF(maxThreadsDimY), OF(maxThreadsDimZ)},
                                     {OF(maxGridSizeX), OF(maxGridSizeY), OF(maxGridSizeZ)},
                                     OF(sharedMemPerBlock),
                                     OF(totalConstMem),
                                     OF(warpSize),
                                     OF(memPitch),
                                     OF(regsPerBlock),
                                     OF(clockRate),
                                     OF(textureAlignment)});
}

Status get_capability(const Caller *caller, int *major, int *minor) {
    const Config *config = gpu_of(caller);
    TRY(ANSWER(major, OF(major)));
    return ANSWER(minor, OF(minor));
}

Status get_device_name(const Caller *caller, char *name, int size) {
    if (!name || size <= 0)
        return STATUS_BAD_VALUE;
    snprintf(name, (size_t)size, "%s", device_name(gpu_of(caller)));
    return STATUS_OK;
}

Status get_pci_address(char *address, int size) {
    if (!address || size <= 0)
        return STATUS_BAD_VALUE;
    snprintf(address, (size_t)size, "0000:%02x:00.0", PCI_BUS);
    return STATUS_OK;
}

Status find_by_pci_address(int *ordinal, const char *address) {
    if (!address)
        return STATUS_BAD_VALUE;
    char *end = NULL;
    unsigned long numbers[3] = {0};
    size_t count = 0;
    do
        numbers[count] = strtoul(count ? end + 1 : address, &end, 16);
    while (++count < 3 && *end == ':');
    bool matches = count >= 2 && numbers[count - 2] == PCI_BUS && !numbers[count - 1] &&
                   (count == 2 || !numbers[0]) && (!*end || !strcmp(end, ".0"));
    return matches ? ANSWER(ordinal, 0) : STATUS_BAD_DEVICE;
}

Status get_host_atomics(unsigned *capabilities, const int *operations, unsigned count) {
    if (!capabilities || !operations || !count)
        return STATUS_BAD_VALUE;
    memset(capabilities, 0, count * sizeof *capabilities);
    return STATUS_OK;
}
