// Addresses, physical memory and the mappings between them, each of which the program manages.
#include "sim/driver/memory.h"

#include <string.h>

static void destroy_physical(Driver *driver, Object *object) {
    PhysicalMemory *physical = (PhysicalMemory *)object;
    physical_memory_free(physical->bytes, physical->size);
    driver->physical_bytes -= physical->size;
}

static const ObjectType physical_type = {sizeof(PhysicalMemory), destroy_physical};

static bool is_whole_pages(uint64_t value) {
    return value % VIRTUAL_PAGE_BYTES == 0;
}

Mapping *mapping_at(const Driver *driver, uint64_t address) {
    const Allocation *range = index_below(&driver->mapped_ranges, address);
    return range && address - range->address < range->bytes
               ? address_table_get(&driver->mappings, range->address)
               : NULL;
}

static bool is_unmapped(const Driver *driver, uint64_t address, uint64_t bytes) {
    return !mapping_at(driver, address) &&
           (!index_above(&driver->mapped_ranges, address) ||
            index_above(&driver->mapped_ranges, address)->address - address >= bytes);
}

// Whether the range is exactly some mappings, end to end.
static bool is_whole_mappings(const Driver *driver, uint64_t address, uint64_t bytes) {
    uint64_t covered = 0;
    while (covered < bytes) {
        const Mapping *mapping = address_table_get(&driver->mappings, address + covered);
        if (!mapping)
            return false;
        covered += mapping->bytes;
    }
    return bytes && covered == bytes;
}

Status virtual_reserve(Caller *caller, uint64_t *address, size_t bytes, size_t alignment,
                       uint64_t wanted) {
    if (!address || !bytes || !is_whole_pages(bytes | wanted) || alignment & (alignment - 1))
        return STATUS_BAD_VALUE;
    *address = device_reserve(caller->driver->device.memory, bytes,
                              max_u64(alignment, VIRTUAL_PAGE_BYTES), wanted);
    return ok_if(*address, STATUS_OUT_OF_MEMORY);
}

Status virtual_unreserve(Caller *caller, uint64_t address, size_t bytes) {
    DeviceMemory *memory = caller->driver->device.memory;
    const Allocation *range = device_find_reservation(memory, address);
    if (!range || range->address != address || range->bytes != bytes ||
        !is_unmapped(caller->driver, address, bytes))
        return STATUS_BAD_VALUE;
    device_unreserve(memory, address);
    return STATUS_OK;
}

Status physical_create(Caller *caller, Handle *handle, size_t bytes, const void *properties) {
    Driver *driver = caller->driver;
    if (!handle || !bytes || !is_whole_pages(bytes))
        return STATUS_BAD_VALUE;
    void *memory = bytes <= memory_left(driver) ? physical_memory_create(bytes) : NULL;
    if (!memory)
        return STATUS_OUT_OF_MEMORY;
    PhysicalMemory *physical = object_create(driver, &physical_type, NULL);
    physical->bytes = memory;
    physical->size = bytes;
    physical->retains = 1;
    memcpy(physical->properties, properties, sizeof physical->properties);
    driver->physical_bytes += bytes;
    *handle = physical->object.handle;
    return STATUS_OK;
}

PhysicalMemory *physical_find(const Caller *caller, Handle handle) {
    PhysicalMemory *physical = object_find(caller->driver, &physical_type, handle);
    return physical && physical->retains ? physical : NULL;
}

Status physical_retain(Caller *caller, Handle *handle, uint64_t address) {
    const Mapping *mapping = mapping_at(caller->driver, address);
    TRY(mapping ? ANSWER(handle, mapping->physical->object.handle) : STATUS_BAD_VALUE);
    mapping->physical->retains++;
    object_retain(mapping->physical);
    return STATUS_OK;
}

Status physical_release(Caller *caller, Handle handle) {
    PhysicalMemory *physical = physical_find(caller, handle);
    if (!physical)
        return STATUS_BAD_VALUE;
    physical->retains--;
    object_release(caller->driver, physical);
    return STATUS_OK;
}

// A mapping may span reservations that touch.
static bool is_reserved(const DeviceMemory *memory, uint64_t address, uint64_t bytes) {
    for (uint64_t at = address; at - address < bytes;) {
        const Allocation *range = device_find_reservation(memory, at);
        if (!range)
            return false;
        at = range->address + range->bytes;
    }
    return true;
}

Status virtual_map(Caller *caller, uint64_t address, size_t bytes, size_t offset, Handle handle) {
    Driver *driver = caller->driver;
    PhysicalMemory *physical = physical_find(caller, handle);
    if (!physical || !bytes || !is_whole_pages(address | bytes | offset) ||
        offset > physical->size || bytes > physical->size - offset ||
        !is_reserved(driver->device.memory, address, bytes) || !is_unmapped(driver, address, bytes))
        return STATUS_BAD_VALUE;
    if (!device_map(driver->device.memory, address, bytes, (char *)physical->bytes + offset))
        return STATUS_OUT_OF_MEMORY;
    tell_of_pages(&driver->device, PAGES_ALLOCATE, address, bytes);
    Mapping *mapping = NEW(Mapping);
    *mapping = (Mapping){address, bytes, object_retain(physical), MAPPING_NONE};
    address_table_put(&driver->mappings, address, mapping);
    index_add(&driver->mapped_ranges, (Allocation){address, bytes, MEMORY_MAPPED, false});
    return STATUS_OK;
}

// Queued work was given the memory as it is now.
static void finish_queued_work(Driver *driver) {
    if (!system_is_idle(driver->device.system))
        wait_for_device(driver);
}

Status virtual_unmap(Caller *caller, uint64_t address, size_t bytes) {
    Driver *driver = caller->driver;
    finish_queued_work(driver);
    TRY(ok_if(is_whole_mappings(driver, address, bytes), STATUS_BAD_VALUE));
    for (uint64_t at = address; at < address + bytes;) {
        Mapping *mapping = mapping_at(driver, at);
        if (mapping->access)
            device_set_access(driver->device.memory, at, mapping->bytes, false);
        tell_of_pages(&driver->device, PAGES_FREE, at, mapping->bytes);
        device_unmap(driver->device.memory, at, mapping->bytes);
        index_remove(&driver->mapped_ranges, at);
        address_table_remove(&driver->mappings, at);
        at += mapping->bytes;
        object_release(driver, mapping->physical);
        free(mapping);
    }
    return STATUS_OK;
}

Status virtual_set_access(Caller *caller, uint64_t address, size_t bytes, MappingAccess access) {
    Driver *driver = caller->driver;
    if (access == MAPPING_NONE)
        finish_queued_work(driver);
    if ((access > MAPPING_READ && access != MAPPING_READ_WRITE) ||
        !is_whole_mappings(driver, address, bytes))
        return STATUS_BAD_VALUE;
    for (uint64_t at = address; at < address + bytes;) {
        Mapping *mapping = mapping_at(driver, at);
        if (!mapping->access != !access)
            device_set_access(driver->device.memory, at, mapping->bytes, access != MAPPING_NONE);
        mapping->access = access;
        at += mapping->bytes;
    }
    return STATUS_OK;
}
