#include "sim/exec/device_memory.h"

#include "sim/base/address_map.h"
#include "sim/base/bits.h"
#include "sim/base/huge_pages.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 512, PAGE_BYTES = 4096, GRANULE = 32 };

// A larger allocation may be used so sparsely that huge pages would not fit in the host.
enum { LARGEST_ON_HUGE_PAGES = 256 << 20 };

struct DeviceMemory {
    uint64_t code_bytes;
    ARRAY(Allocation) allocations; // in order of address
    uint64_t bytes_of[MEMORY_KIND_COUNT];
    uint64_t gap;
};

DeviceMemory *device_memory_create(uint64_t gap, Error *error) {
    void *arena = mmap(host_pointer(ARENA_START), ARENA_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (arena == host_pointer(ARENA_START)) {
        DeviceMemory *memory = NEW(DeviceMemory);
        memory->gap = gap;
        return memory;
    }
    error_set(error, NOWHERE, "cannot reserve addresses for device memory: %s (is ulimit -v set?)",
              strerror(errno));
    return NULL;
}

// How many allocations start at or below `address`.
static size_t count_up_to(const DeviceMemory *memory, uint64_t address) {
    size_t low = 0;
    for (size_t high = memory->allocations.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (memory->allocations.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert(DeviceMemory *memory, Allocation allocation) {
    size_t position = count_up_to(memory, allocation.address);
    Allocation *items = ARRAY_RESERVE(&memory->allocations, memory->allocations.count + 1);
    memmove(items + position + 1, items + position,
            (memory->allocations.count++ - position) * sizeof *items);
    items[position] = allocation;
    memory->bytes_of[allocation.kind] += allocation.bytes;
}

// With an unused gap behind it, so that a kernel that runs off its end faults.
static uint64_t span_of(const DeviceMemory *memory, Allocation allocation) {
    return round_up(allocation.bytes, ALIGNMENT) +
           (allocation.kind < MEMORY_HEAP ? memory->gap : ALIGNMENT);
}

// Each goes after the highest that is still there, which takes no search and reuses addresses when
// memory is freed in reverse order.
uint64_t device_allocate_aligned(DeviceMemory *memory, uint64_t bytes, uint64_t alignment,
                                 MemoryKind kind) {
    uint64_t start = kind == MEMORY_PINNED ? PINNED_START : ARENA_START;
    uint64_t end = start + ARENA_BYTES / 2;
    size_t below = count_up_to(memory, end - 1);
    const Allocation *highest = below ? &memory->allocations.items[below - 1] : NULL;
    uint64_t address = highest && highest->address >= start
                           ? round_up(highest->address + span_of(memory, *highest), alignment)
                           : start;
    Allocation allocation = {address, bytes, kind};
    if (!bytes || bytes > ARENA_BYTES || address + span_of(memory, allocation) > end)
        return 0;
    insert(memory, allocation);
    if (bytes <= LARGEST_ON_HUGE_PAGES)
        prefer_huge_pages(host_pointer(address), bytes);
    return address;
}

uint64_t device_allocate(DeviceMemory *memory, uint64_t bytes, MemoryKind kind) {
    return device_allocate_aligned(memory, bytes, ALIGNMENT, kind);
}

bool device_register(DeviceMemory *memory, uint64_t address, uint64_t bytes) {
    if (!bytes || bytes > UINT64_MAX - address ||
        (address < ARENA_START + ARENA_BYTES && address + bytes > ARENA_START))
        return false;
    size_t below = count_up_to(memory, address + bytes - 1);
    if (below &&
        memory->allocations.items[below - 1].address + memory->allocations.items[below - 1].bytes >
            address)
        return false;
    insert(memory, (Allocation){address, bytes, MEMORY_REGISTERED});
    return true;
}

// Whole pages go back to the system, which gives zeros when they are next touched.
static void clear(uint64_t start, uint64_t end) {
    uint64_t first_page = min_u64(round_up(start, PAGE_BYTES), end);
    uint64_t last_page = max_u64(end - end % PAGE_BYTES, first_page);
    memset(host_pointer(start), 0, first_page - start);
    if (last_page > first_page)
        madvise(host_pointer(first_page), last_page - first_page, MADV_DONTNEED);
    memset(host_pointer(last_page), 0, end - last_page);
}

bool device_release(DeviceMemory *memory, uint64_t address) {
    size_t below = count_up_to(memory, address);
    Allocation *allocation = below ? &memory->allocations.items[below - 1] : NULL;
    if (!allocation || allocation->address != address)
        return false;
    memory->bytes_of[allocation->kind] -= allocation->bytes;
    if (allocation->kind != MEMORY_REGISTERED)
        clear(address, address + span_of(memory, *allocation));
    memmove(allocation, allocation + 1, (memory->allocations.count-- - below) * sizeof *allocation);
    return true;
}

const Allocation *device_find(const DeviceMemory *memory, uint64_t address) {
    size_t below = count_up_to(memory, address);
    const Allocation *allocation = below ? &memory->allocations.items[below - 1] : NULL;
    return allocation && address - allocation->address < allocation->bytes ? allocation : NULL;
}

// Vector loads may run to the end of the last sector; compilers and libraries rely on that.
Allocation device_reach(const DeviceMemory *memory, uint64_t address, bool with_gap) {
    size_t below = count_up_to(memory, address);
    Allocation found = below ? memory->allocations.items[below - 1] : (Allocation){0};
    if (below && found.kind != MEMORY_REGISTERED)
        found.bytes = with_gap ? span_of(memory, found) : round_up(found.bytes, GRANULE);
    return address - found.address < found.bytes ? found : (Allocation){0};
}

uint64_t device_bytes_of(const DeviceMemory *memory, MemoryKind kind) {
    return memory->bytes_of[kind];
}

uint64_t device_reserve_code(DeviceMemory *memory, uint64_t bytes) {
    memory->code_bytes += bytes;
    return memory->code_bytes - bytes;
}
