// The memory that kernels can reach. Addresses are the same in every run. Each is also the host
// address of the same bytes, except that the host may not touch the GPU's own memory: those bytes
// lie a fixed distance away, and their addresses fault.
#pragma once

#include "sim/base/error.h"
#include "sim/exec/allocation_index.h"

typedef struct DeviceMemory DeviceMemory;

enum { HOST_PAGE_BYTES = 4096 };

// A process has one, until it ends. `gap`, a multiple of 512 bytes, is left unused behind each of
// the host's allocations. If memory `is_unified`, the host may touch all of it.
DeviceMemory *device_memory_create(uint64_t gap, bool is_unified, Error *error);

// From now on, as a checker needs: freed addresses are kept unused for a while, what the host may
// touch has pages of its own, and `on_release` is told of memory that is about to go.
void device_memory_guard(DeviceMemory *memory,
                         void (*on_release)(void *context, Allocation allocation), void *context);
bool device_was_freed(const DeviceMemory *memory, uint64_t address);

// Before any managed memory is allocated: makes it a shared mapping. False if the host refuses.
bool device_share_managed(DeviceMemory *memory);

// What to add to an address to find its bytes; 0 for any that the host may touch itself.
uint64_t device_offset(const DeviceMemory *memory, uint64_t address);

// Zeroed and aligned to 512 bytes. 0 if there is no room or `bytes` is 0. Each kind has a range of
// addresses, in which it takes the smallest free part that fits.
uint64_t device_allocate(DeviceMemory *memory, uint64_t bytes, MemoryKind kind);

// The same, with a larger alignment if `alignment` is one.
uint64_t device_allocate_aligned(DeviceMemory *memory, uint64_t bytes, uint64_t alignment,
                                 MemoryKind kind);
// Code has addresses but no bytes. This gives a range of them, from 0 up, that is never used again.
uint64_t device_reserve_code(DeviceMemory *memory, uint64_t bytes);

// For malloc in a kernel, which may have `limit` bytes out at once.
uint64_t heap_allocate(DeviceMemory *memory, uint64_t limit, uint64_t bytes, uint64_t alignment);
// False unless the address is 0 or came from there.
bool heap_release(DeviceMemory *memory, uint64_t address);

// False if the range overlaps an allocation.
bool device_register(DeviceMemory *memory, uint64_t address, uint64_t bytes);

// Ends an allocation or a registration. False if none starts at `address`.
bool device_release(DeviceMemory *memory, uint64_t address);

// The allocation that holds `address`, or NULL; valid until the next change.
const Allocation *device_find(const DeviceMemory *memory, uint64_t address);

// What a kernel may touch of the allocation nearest below `address`; no bytes if that stops short.
Allocation device_reach(const DeviceMemory *memory, uint64_t address, bool with_gap);
uint64_t device_bytes_of(const DeviceMemory *memory, MemoryKind kind);

// Virtual memory. The caller checks that sizes and addresses are whole pages, and that ranges are
// reserved or mapped as each call needs.

// At `wanted` if that is free, and otherwise anywhere. 0 if there is no room.
uint64_t device_reserve(DeviceMemory *memory, uint64_t bytes, uint64_t alignment, uint64_t wanted);
void device_unreserve(DeviceMemory *memory, uint64_t address);
// The reservation that holds `address`, or NULL; valid until the next change.
const Allocation *device_find_reservation(const DeviceMemory *memory, uint64_t address);

// Zeroed bytes with no device address, or NULL. Their mappings keep them after they are freed.
void *physical_memory_create(uint64_t bytes);
void physical_memory_free(void *physical, uint64_t bytes);

// `physical` may point into such bytes, which may be mapped many times. Kernels and copies reach
// them only where access is given, and neighbouring ranges that have it are one allocation.
bool device_map(DeviceMemory *memory, uint64_t address, uint64_t bytes, void *physical);
void device_unmap(DeviceMemory *memory, uint64_t address, uint64_t bytes);
void device_set_access(DeviceMemory *memory, uint64_t address, uint64_t bytes, bool has_access);

static inline void *host_pointer(uint64_t address) {
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): that is the design
}

// Counts whatever may have changed the contents of memory, apart from the host's own stores.
uint64_t device_changes(const DeviceMemory *memory);
void device_note_change(DeviceMemory *memory);

// The bytes at an address of any kind, the host's own included. The caller may write to them.
static inline void *device_bytes_at(DeviceMemory *memory, uint64_t address) {
    device_note_change(memory);
    return host_pointer(address + device_offset(memory, address));
}
