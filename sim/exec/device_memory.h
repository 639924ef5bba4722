// The memory that kernels can reach. A device address is also the host address of the same bytes,
// and is the same in every run.
#pragma once

#include "sim/base/error.h"

typedef enum {
    MEMORY_DEVICE,
    MEMORY_PINNED,
    MEMORY_MANAGED,
    MEMORY_REGISTERED, // the host's own, at its own address
    MEMORY_HEAP,       // from malloc in a kernel
    MEMORY_INTERNAL,   // module variables and the like, which the program may not free
    MEMORY_KIND_COUNT
} MemoryKind;

typedef struct {
    uint64_t address, bytes;
    MemoryKind kind;
} Allocation;

typedef struct DeviceMemory DeviceMemory;

// A process has one, until it ends. `gap`, a multiple of 512 bytes, is left unused behind
// each of the host's allocations.
DeviceMemory *device_memory_create(uint64_t gap, Error *error);

// Zeroed and aligned to 512 bytes. 0 if there is no room or `bytes` is 0.
uint64_t device_allocate(DeviceMemory *memory, uint64_t bytes, MemoryKind kind);

// The same, with a larger alignment if `alignment` is one.
uint64_t device_allocate_aligned(DeviceMemory *memory, uint64_t bytes, uint64_t alignment,
                                 MemoryKind kind);
// Code has addresses but no bytes. This gives a range of them, from 0 up, that is never used again.
uint64_t device_reserve_code(DeviceMemory *memory, uint64_t bytes);

// False if the range overlaps an allocation.
bool device_register(DeviceMemory *memory, uint64_t address, uint64_t bytes);

// Ends an allocation or a registration. False if none starts at `address`.
bool device_release(DeviceMemory *memory, uint64_t address);

// The allocation that holds `address`, or NULL; valid until the next change.
const Allocation *device_find(const DeviceMemory *memory, uint64_t address);

// What a kernel may touch of the allocation nearest below `address`; no bytes if that stops short.
Allocation device_reach(const DeviceMemory *memory, uint64_t address, bool with_gap);
uint64_t device_bytes_of(const DeviceMemory *memory, MemoryKind kind);

static inline void *host_pointer(uint64_t address) {
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): that is the design
}
