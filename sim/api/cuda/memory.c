#include "sim/api/cuda/memory.h"

#include "sim/base/bytes.h"
#include "sim/driver/contexts.h"

#include <string.h>

enum { CPU_ORDINAL = -1, NO_ORDINAL = -2, TYPE_PINNED = 1, TYPE_MANAGED = 2 };

Status get_memory_info(Caller *caller, size_t *left, size_t *total) {
    TRY(context_find(caller, NULL, &(Context *){0}));
    OFFER(left, memory_left(caller->driver));
    OFFER(total, gpu_of(caller)->dram_size);
    return STATUS_OK;
}

Status allocate_box(Caller *caller, PitchedPointer *memory, Extent extent) {
    TRY(ANSWER(memory, (PitchedPointer){.width = extent.width, .height = extent.height}));
    return memory_allocate_rows(caller, &memory->address, &memory->pitch, extent);
}

// Virtual memory has a range for each mapping, however many of them touch.
static PointerInfo info_of(const Caller *caller, uint64_t address) {
    const Mapping *mapping = mapping_at(caller->driver, address);
    return mapping ? (PointerInfo){.range = {mapping->address, mapping->bytes, MEMORY_MAPPED}}
                   : describe_pointer(caller->driver, address);
}

Status get_address_range(Caller *caller, uint64_t *start, size_t *bytes, uint64_t address) {
    Allocation range = info_of(caller, address).range;
    OFFER(start, range.address);
    OFFER(bytes, range.bytes);
    return ok_if(range.bytes, STATUS_NOT_FOUND);
}

Status get_host_flags(Caller *caller, unsigned *flags, uint64_t address) {
    enum { MAPPED = 2 };
    PointerInfo info = info_of(caller, address);
    return info.is_on_host && info.block ? ANSWER(flags, info.block->flags | MAPPED)
                                         : STATUS_BAD_VALUE;
}

Status get_device_pointer(Caller *caller, uint64_t *on_device, uint64_t on_host) {
    PointerInfo info = info_of(caller, on_host);
    return info.is_on_host || info.is_managed ? ANSWER(on_device, on_host) : STATUS_BAD_VALUE;
}

PointerAttributes attributes_of_pointer(const Caller *caller, uint64_t address) {
    PointerInfo info = info_of(caller, address);
    if (!info.range.bytes)
        return (PointerAttributes){POINTER_UNREGISTERED, NO_ORDINAL, 0, address};
    if (info.is_on_host || info.is_managed)
        return (PointerAttributes){info.is_managed ? POINTER_MANAGED : POINTER_HOST, 0, address,
                                   address};
    return (PointerAttributes){POINTER_DEVICE, 0, address, 0};
}

enum { POINTER_MEMORY_TYPE = 2, POINTER_SYNCHRONISES = 6, POINTER_ATTRIBUTE_END = 22 };

// Indexed by CUpointer_attribute. Those that are left out are flags for what is not supported.
static void write_pointer_attribute(Caller *caller, void *data, unsigned attribute,
                                    uint64_t address) {
    PointerInfo info = info_of(caller, address);
    const Block *block = info.block ? info.block : &(Block){0};
    const Mapping *mapping = mapping_at(caller->driver, address);
    const Allocation *reservation = device_find_reservation(caller->driver->device.memory, address);
    const Context *context = block->object.context;
    Allocation range = mapping && reservation ? *reservation : info.range;
    bool is_known = range.bytes != 0;
    const struct {
        uint64_t value;
        bool is_wide;
    } values[POINTER_ATTRIBUTE_END] = {
        [1] = {context ? address_of(context->object.handle) : 0, true},
        [POINTER_MEMORY_TYPE] = {!is_known         ? 0
                                 : info.is_on_host ? 1
                                                   : 2,
                                 false},
        [3] = {is_known ? address : 0, true},
        [4] = {info.is_on_host || info.is_managed ? address : 0, true},
        [POINTER_SYNCHRONISES] = {block->synchronises_copies, false},
        [7] = {block->id, true},
        [8] = {info.is_managed, false},
        [9] = {is_known ? 0 : (uint64_t)NO_ORDINAL, false},
        [11] = {range.address, true},
        [12] = {range.bytes, true},
        [13] = {is_known, false},
        [14] = {0, true},
        [16] = {mapping    ? mapping->access
                : is_known ? MAPPING_READ_WRITE
                           : MAPPING_NONE,
                false},
        [17] = {block->pool ? address_of(block->pool->object.handle) : 0, true},
        [18] = {info.range.bytes, true},
        [19] = {info.range.address, true},
        [20] = {mapping ? address_of(mapping->physical->object.handle) : block->id, true}};
    store_little_endian(data, values[attribute].value, values[attribute].is_wide ? 8 : 4);
}

Status get_pointer_attributes(Caller *caller, unsigned count, const unsigned *attributes,
                              void *const *data, uint64_t address) {
    enum { PEER_TOKENS = 5 };
    for (unsigned i = 0; i < count; i++) {
        if (!attributes || !data || !data[i] || !attributes[i] ||
            attributes[i] >= POINTER_ATTRIBUTE_END)
            return STATUS_BAD_VALUE;
        if (attributes[i] == PEER_TOKENS)
            return not_supported(caller, "a pointer's tokens for another device");
        write_pointer_attribute(caller, data[i], attributes[i], address);
    }
    return STATUS_OK;
}

Status get_pointer_attribute(Caller *caller, void *data, unsigned attribute, uint64_t address) {
    enum { HOST_POINTER = 4 };
    PointerInfo info = info_of(caller, address);
    if (!info.range.bytes || (attribute == HOST_POINTER && !info.is_on_host && !info.is_managed))
        return STATUS_BAD_VALUE;
    return get_pointer_attributes(caller, 1, &attribute, &data, address);
}

Status set_pointer_attribute(Caller *caller, const unsigned *value, unsigned attribute,
                             uint64_t address) {
    Block *block = info_of(caller, address).block;
    if (!value || !block || attribute != POINTER_SYNCHRONISES)
        return STATUS_BAD_VALUE;
    block->synchronises_copies = *value;
    return STATUS_OK;
}

Location location_of(int ordinal) {
    return ordinal == CPU_ORDINAL ? (Location){LOCATION_HOST, 0}
                                  : (Location){LOCATION_DEVICE, ordinal};
}

static Status place_of(Location location, MemoryPlace *place) {
    *place = location.type == LOCATION_DEVICE ? PLACE_DEVICE : PLACE_HOST;
    if (location.type <= LOCATION_NONE || location.type > LOCATION_LAST)
        return STATUS_BAD_VALUE;
    return *place == PLACE_DEVICE ? check_device(location.id) : STATUS_OK;
}

Status advise(Caller *caller, uint64_t address, size_t bytes, int advice, Location location) {
    enum { READ_MOSTLY = 1, PREFERRED = 3, ACCESSED_BY = 5, LAST = 6, HIPS_GRAIN = 100 };
    bool sets = advice % 2;
    MemoryPlace place = PLACE_NONE;
    if (api_of(caller) == API_HIP && (advice == HIPS_GRAIN || advice == HIPS_GRAIN + 1))
        return ok_if(info_of(caller, address).range.bytes, STATUS_BAD_VALUE);
    if (advice < READ_MOSTLY || advice > LAST)
        return STATUS_BAD_VALUE;
    if (advice == PREFERRED || advice >= ACCESSED_BY)
        TRY(place_of(location, &place));
    if (advice >= ACCESSED_BY)
        return memory_advise(caller, address, bytes,
                             place == PLACE_DEVICE ? ADVICE_USED_BY_DEVICE : ADVICE_USED_BY_HOST,
                             sets);
    return advice >= PREFERRED
               ? memory_advise(caller, address, bytes, ADVICE_PREFERRED_PLACE, (uint8_t)place)
               : memory_advise(caller, address, bytes, ADVICE_READ_MOSTLY, sets);
}

Status prefetch(Caller *caller, uint64_t address, size_t bytes, Location location, Handle stream) {
    MemoryPlace place = PLACE_NONE;
    TRY(place_of(location, &place));
    return memory_prefetch(caller, address, bytes, place, stream);
}

Status prefetch_batch(Caller *caller, const uint64_t *addresses, const size_t *sizes, size_t count,
                      const Location *locations, const size_t *starts, size_t location_count,
                      Handle stream) {
    if (!addresses || !sizes || !count || (location_count && (!locations || !starts || *starts)))
        return STATUS_BAD_VALUE;
    for (size_t i = 0, own = 0; i < count; i++) {
        own += own + 1 < location_count && starts[own + 1] <= i;
        TRY(location_count ? prefetch(caller, addresses[i], sizes[i], locations[own], stream)
                           : check_managed(caller, addresses[i]));
    }
    return STATUS_OK;
}

Status check_managed(Caller *caller, uint64_t address) {
    PointerInfo info = info_of(caller, address);
    return ok_if(info.range.bytes && !info.is_on_host, STATUS_BAD_VALUE);
}

static Status list_users(Caller *caller, int *ordinals, size_t count, uint64_t address,
                         size_t bytes) {
    uint8_t by_device = 0;
    uint8_t by_host = 0;
    TRY(memory_recall_advice(caller, address, bytes, ADVICE_USED_BY_DEVICE, &by_device));
    TRY(memory_recall_advice(caller, address, bytes, ADVICE_USED_BY_HOST, &by_host));
    for (size_t i = 0; i < count; i++)
        ordinals[i] = i < by_device                     ? 0
                      : i < (size_t)by_device + by_host ? CPU_ORDINAL
                                                        : NO_ORDINAL;
    return STATUS_OK;
}

Status get_range_attribute(Caller *caller, int *data, size_t size, int attribute, uint64_t address,
                           size_t bytes) {
    enum {
        READ_MOSTLY = 1,
        PREFERRED,
        USERS,
        PREFETCHED,
        PREFERRED_TYPE,
        PREFERRED_ID,
        PREFETCHED_TYPE,
        PREFETCHED_ID
    };
    static const int ordinals[] = {
        [PLACE_NONE] = NO_ORDINAL, [PLACE_DEVICE] = 0, [PLACE_HOST] = CPU_ORDINAL};
    if (!data || !size || size % sizeof *data || attribute < READ_MOSTLY ||
        attribute > PREFETCHED_ID)
        return STATUS_BAD_VALUE;
    if (attribute == USERS)
        return list_users(caller, data, size / sizeof *data, address, bytes);
    uint8_t value = 0;
    TRY(memory_recall_advice(caller, address, bytes,
                             attribute == READ_MOSTLY ? ADVICE_READ_MOSTLY
                             : attribute == PREFETCHED || attribute >= PREFETCHED_TYPE
                                 ? ADVICE_LAST_PREFETCH
                                 : ADVICE_PREFERRED_PLACE,
                             &value));
    // A place has the number of its type of location.
    bool as_it_is =
        attribute == READ_MOSTLY || attribute == PREFERRED_TYPE || attribute == PREFETCHED_TYPE;
    return ANSWER(data, as_it_is ? value : ordinals[value]);
}

Status get_range_attributes(Caller *caller, int *const *data, const size_t *sizes,
                            const int *attributes, size_t count, uint64_t address, size_t bytes) {
    TRY(ok_if(data && sizes && attributes, STATUS_BAD_VALUE));
    for (size_t i = 0; i < count; i++)
        TRY(get_range_attribute(caller, data[i], sizes[i], attributes[i], address, bytes));
    return STATUS_OK;
}

Status kind_of_pool(const Location *location, int type, MemoryKind *kind) {
    MemoryPlace place = PLACE_NONE;
    if (!location || (type != TYPE_PINNED && type != TYPE_MANAGED))
        return STATUS_BAD_VALUE;
    if (type == TYPE_PINNED || location->type != LOCATION_NONE)
        TRY(place_of(*location, &place));
    *kind = type == TYPE_MANAGED  ? MEMORY_MANAGED
            : place == PLACE_HOST ? MEMORY_PINNED
                                  : MEMORY_DEVICE;
    return STATUS_OK;
}

Status create_pool(Caller *caller, Handle *handle, const PoolProperties *properties) {
    MemoryKind kind = MEMORY_DEVICE;
    TRY(GIVEN(properties, kind_of_pool(&properties->location, properties->type, &kind)));
    return ANSWER(handle, pool_create(caller->driver, kind, properties->most_bytes)->object.handle);
}

Status get_pool(Caller *caller, Handle *handle, const Location *location, int type,
                Pool *(*which)(Driver *driver, MemoryKind kind)) {
    MemoryKind kind = MEMORY_DEVICE;
    TRY(kind_of_pool(location, type, &kind));
    return ANSWER(handle, which(caller->driver, kind)->object.handle);
}

Status set_pool(Caller *caller, Handle handle, const Location *location, int type) {
    MemoryKind kind = MEMORY_DEVICE;
    TRY(kind_of_pool(location, type, &kind));
    return pool_make_current(caller, handle, kind);
}

// The current value and then the highest, which alone can be set, and only back.
static Status access_usage(Usage *usage, bool is_high, uint64_t *value, bool sets) {
    if (!sets)
        return ANSWER(value, is_high ? usage->high : usage->current);
    if (!is_high || !value || *value)
        return STATUS_BAD_VALUE;
    usage->high = usage->current;
    return STATUS_OK;
}

Status access_pool_attribute(Caller *caller, Handle handle, int attribute, void *value, bool sets) {
    enum { FIRST_REUSE = 1, THRESHOLD = 4, RESERVED, RESERVED_HIGH, USED, USED_HIGH };
    Pool *pool = pool_find(caller, handle);
    if (!pool || !value || attribute < FIRST_REUSE || attribute > USED_HIGH)
        return STATUS_BAD_VALUE;
    if (attribute > THRESHOLD)
        return access_usage(attribute < USED ? &pool->reserved : &pool->used,
                            attribute == RESERVED_HIGH || attribute == USED_HIGH, value, sets);
    void *kept = attribute == THRESHOLD ? (void *)&pool->release_threshold
                                        : &pool->reuses[attribute - FIRST_REUSE];
    memcpy(sets ? kept : value, sets ? value : kept,
           attribute == THRESHOLD ? sizeof(uint64_t) : sizeof(int));
    return STATUS_OK;
}

Status access_graph_memory(Caller *caller, unsigned attribute, uint64_t *value, bool sets) {
    enum { ATTRIBUTES = 4 };
    return GIVEN(attribute < ATTRIBUTES,
                 access_usage(&caller->driver->graph_memory, attribute % 2, value, sets));
}

Status get_pool_access(Caller *caller, unsigned *flags, Handle handle, const Location *location) {
    const Pool *pool = pool_find(caller, handle);
    MemoryPlace place = PLACE_NONE;
    TRY(GIVEN(pool && location, place_of(*location, &place)));
    return ANSWER(flags, place == PLACE_HOST && pool->kind == MEMORY_DEVICE ? MAPPING_NONE
                                                                            : MAPPING_READ_WRITE);
}

Status set_pool_access(Caller *caller, Handle handle, const AccessRequest *requests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        unsigned flags = 0;
        TRY(GIVEN(requests, get_pool_access(caller, &flags, handle, &requests[i].location)));
        TRY(ok_if(flags == requests[i].flags, STATUS_BAD_VALUE));
    }
    return ok_if(pool_find(caller, handle), STATUS_BAD_VALUE);
}

Status check_physical_properties(Caller *caller, const PhysicalProperties *properties) {
    enum { HANDLE_FILE = 1 };
    MemoryPlace place = PLACE_NONE;
    TRY(GIVEN(properties && properties->type == TYPE_PINNED,
              place_of(properties->location, &place)));
    if (place == PLACE_HOST)
        return not_supported(caller, "virtual memory on the host");
    return properties->handle_types & ~HANDLE_FILE
               ? not_supported(caller, "memory that is shared through a fabric or Windows")
               : STATUS_OK;
}

Status get_physical_properties(Caller *caller, void *properties, Handle handle) {
    const PhysicalMemory *physical = physical_find(caller, handle);
    if (!physical || !properties)
        return STATUS_BAD_VALUE;
    memcpy(properties, physical->properties, sizeof physical->properties);
    return STATUS_OK;
}

Status set_mapping_access(Caller *caller, uint64_t address, size_t bytes,
                          const AccessRequest *requests, size_t count) {
    TRY(ok_if(requests && count, STATUS_BAD_VALUE));
    for (size_t i = 0; i < count; i++) {
        MemoryPlace place = PLACE_NONE;
        TRY(place_of(requests[i].location, &place));
        if (place == PLACE_HOST)
            return not_supported(caller, "the host's access to virtual memory");
        TRY(virtual_set_access(caller, address, bytes, (MappingAccess)requests[i].flags));
    }
    return STATUS_OK;
}

Status get_mapping_access(Caller *caller, uint64_t *flags, const Location *location,
                          uint64_t address) {
    const Mapping *mapping = mapping_at(caller->driver, address);
    MemoryPlace place = PLACE_NONE;
    TRY(GIVEN(mapping && location, place_of(*location, &place)));
    return ANSWER(flags, place == PLACE_DEVICE ? mapping->access : MAPPING_NONE);
}
