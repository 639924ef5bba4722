// CUDA's descriptions of memory: pointers, advice, pools and virtual memory.
#pragma once

#include "sim/api/api.h"
#include "sim/driver/memory.h"

enum { LOCATION_NONE, LOCATION_DEVICE, LOCATION_HOST, LOCATION_LAST = 4 };

typedef struct {
    int type, id;
} Location;

typedef struct {
    Location location;
    unsigned flags;
} AccessRequest;

typedef struct {
    int type, handle_types;
    Location location;
    void *for_windows;
    size_t most_bytes;
    uint8_t reserved[56];
} PoolProperties;

typedef struct {
    int type, handle_types;
    Location location;
    void *for_windows;
    uint8_t hints[8];
} PhysicalProperties;

typedef struct {
    enum { POINTER_UNREGISTERED, POINTER_HOST, POINTER_DEVICE, POINTER_MANAGED } type;
    int device;
    uint64_t on_device, on_host;
} PointerAttributes;

typedef struct {
    uint64_t address;
    size_t pitch, width, height;
} PitchedPointer;

// The kinds of memory that a call frees.
#define DEVICE_KINDS (bit(MEMORY_DEVICE) | bit(MEMORY_MANAGED))

Status get_memory_info(Caller *caller, size_t *left, size_t *total);
Status allocate_box(Caller *caller, PitchedPointer *memory, Extent extent);
Status get_address_range(Caller *caller, uint64_t *start, size_t *bytes, uint64_t address);

// All pinned memory is mapped and portable, whatever its flags say.
Status get_host_flags(Caller *caller, unsigned *flags, uint64_t address);

Status get_device_pointer(Caller *caller, uint64_t *on_device, uint64_t on_host);
PointerAttributes attributes_of_pointer(const Caller *caller, uint64_t address);

// Unlike the call for one attribute, this gives defaults for an address that is not known.
Status get_pointer_attributes(Caller *caller, unsigned count, const unsigned *attributes,
                              void *const *data, uint64_t address);

Status get_pointer_attribute(Caller *caller, void *data, unsigned attribute, uint64_t address);

// The calls that are not named Async have always finished copying when they return.
Status set_pointer_attribute(Caller *caller, const unsigned *value, unsigned attribute,
                             uint64_t address);

// Older calls name a device by its ordinal, and the host by -1.
Location location_of(int ordinal);

// CUDA's advice comes in pairs, of which the first sets and the second unsets.
Status advise(Caller *caller, uint64_t address, size_t bytes, int advice, Location location);

Status prefetch(Caller *caller, uint64_t address, size_t bytes, Location location, Handle stream);

// Each location is for the ranges from its start up to the next one's. With none, the ranges are
// only discarded, which allows their contents to stay.
Status prefetch_batch(Caller *caller, const uint64_t *addresses, const size_t *sizes, size_t count,
                      const Location *locations, const size_t *starts, size_t location_count,
                      Handle stream);

Status check_managed(Caller *caller, uint64_t address);
Status get_range_attribute(Caller *caller, int *data, size_t size, int attribute, uint64_t address,
                           size_t bytes);
Status get_range_attributes(Caller *caller, int *const *data, const size_t *sizes,
                            const int *attributes, size_t count, uint64_t address, size_t bytes);
Status kind_of_pool(const Location *location, int type, MemoryKind *kind);

// Asking that memory can be shared is harmless, since the calls that would share it are refused.
Status create_pool(Caller *caller, Handle *handle, const PoolProperties *properties);

Status get_pool(Caller *caller, Handle *handle, const Location *location, int type,
                Pool *(*which)(Driver *driver, MemoryKind kind));
Status set_pool(Caller *caller, Handle handle, const Location *location, int type);
Status access_pool_attribute(Caller *caller, Handle handle, int attribute, void *value, bool sets);

// What graphs have reserved is what they use.
Status access_graph_memory(Caller *caller, unsigned attribute, uint64_t *value, bool sets);

Status get_pool_access(Caller *caller, unsigned *flags, Handle handle, const Location *location);

// Each place keeps the access that it has.
Status set_pool_access(Caller *caller, Handle handle, const AccessRequest *requests, size_t count);

Status check_physical_properties(Caller *caller, const PhysicalProperties *properties);
Status get_physical_properties(Caller *caller, void *properties, Handle handle);
Status set_mapping_access(Caller *caller, uint64_t address, size_t bytes,
                          const AccessRequest *requests, size_t count);
Status get_mapping_access(Caller *caller, uint64_t *flags, const Location *location,
                          uint64_t address);
