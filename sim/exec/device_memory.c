#include "sim/exec/device_memory.h"

#include "sim/base/address_map.h"
#include "sim/base/bits.h"
#include "sim/base/huge_pages.h"
#include "sim/exec/free_ranges.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 512, GRANULE = 32 };

// A larger allocation may be used so sparsely that huge pages would not fit in the host.
enum { LARGEST_ON_HUGE_PAGES = 256 << 20 };

#define PART(thirty_seconds) (ARENA_START + ARENA_BYTES / 32 * (thirty_seconds))

// The most that is kept unused after it has been freed.
enum { QUARANTINED_ALLOCATIONS = 1 << 14 };
#define QUARANTINED_BYTES (ARENA_BYTES / 64)

// Kinds are kept apart, so that what a kernel allocates as it runs moves none of the host's.
static const AddressRange regions[MEMORY_KIND_COUNT] = {
    [MEMORY_DEVICE] = {PART(0), PART(8)},
    [MEMORY_HEAP] = {PART(8), MANAGED_START},
    [MEMORY_MANAGED] = {MANAGED_START, PART(14)},
    [MEMORY_INTERNAL] = {PART(14), PART(15)},
    [MEMORY_LAUNCH] = {PART(15), PINNED_START},
    [MEMORY_PINNED] = {PINNED_START, VIRTUAL_START},
    [MEMORY_RESERVED] = {VIRTUAL_START, VIRTUAL_START + ARENA_BYTES}};

struct DeviceMemory {
    uint64_t code_bytes;
    uint64_t changes;
    AllocationIndex allocations, reservations;
    FreeRanges unused[MEMORY_KIND_COUNT];
    uint64_t bytes_of[MEMORY_KIND_COUNT];
    uint64_t gap;
    uint64_t hidden_offset;
    bool shares_managed;

    void (*on_release)(void *context, Allocation allocation); // NULL unless it is guarded
    void *context;
    uint64_t *quarantine; // a ring of addresses
    size_t quarantined, released;
    uint64_t quarantined_bytes;
};

static bool map_zeros(uint64_t address, uint64_t bytes, int placement) {
    return mmap(host_pointer(address), bytes, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placement, -1,
                0) == host_pointer(address);
}

DeviceMemory *device_memory_create(uint64_t gap, bool is_unified, Error *error) {
    if (!map_zeros(ARENA_START, is_unified ? HIDDEN_OFFSET : 2 * HIDDEN_OFFSET,
                   MAP_FIXED_NOREPLACE) ||
        (!is_unified &&
         (mprotect(host_pointer(ARENA_START), MANAGED_START - ARENA_START, PROT_NONE) ||
          mprotect(host_pointer(VIRTUAL_START), ARENA_BYTES, PROT_NONE)))) {
        error_set(error, NOWHERE,
                  "cannot reserve addresses for device memory: %s (is ulimit -v set?)",
                  strerror(errno));
        return NULL;
    }
    DeviceMemory *memory = NEW(DeviceMemory);
    memory->gap = gap;
    memory->hidden_offset = is_unified ? 0 : HIDDEN_OFFSET;
    for (MemoryKind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        free_ranges_add(&memory->unused[kind], regions[kind]);
    return memory;
}

void device_memory_guard(DeviceMemory *memory,
                         void (*on_release)(void *context, Allocation allocation), void *context) {
    memory->on_release = on_release;
    memory->context = context;
    memory->quarantine = NEW_ARRAY(uint64_t, QUARANTINED_ALLOCATIONS);
}

bool device_share_managed(DeviceMemory *memory) {
    AddressRange region = regions[MEMORY_MANAGED];
    void *start = host_pointer(region.start);
    memory->shares_managed =
        mmap(start, region.end - region.start, PROT_READ | PROT_WRITE,
             MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == start;
    if (!memory->shares_managed)
        map_zeros(region.start, region.end - region.start, MAP_FIXED);
    return memory->shares_managed;
}

static bool is_shared(const DeviceMemory *memory, MemoryKind kind) {
    return kind == MEMORY_MANAGED && memory->shares_managed;
}

uint64_t device_offset(const DeviceMemory *memory, uint64_t address) {
    bool is_own = address - ARENA_START < MANAGED_START - ARENA_START ||
                  address - VIRTUAL_START < ARENA_BYTES;
    return is_own ? memory->hidden_offset : 0;
}

// With an unused gap behind it, so that a kernel that runs off its end faults.
static uint64_t span_of(const DeviceMemory *memory, Allocation allocation) {
    if (allocation.kind >= MEMORY_MAPPED || allocation.kind == MEMORY_REGISTERED)
        return allocation.bytes;
    return round_up(allocation.bytes, ALIGNMENT) +
           (allocation.kind < MEMORY_HEAP ? memory->gap : ALIGNMENT);
}

static AllocationIndex *index_of(DeviceMemory *memory, MemoryKind kind) {
    return kind == MEMORY_RESERVED ? &memory->reservations : &memory->allocations;
}

// From the end of the allocation below the address to the start of the one above it.
static AddressRange range_around(DeviceMemory *memory, MemoryKind kind, uint64_t address) {
    const Allocation *below = index_below(index_of(memory, kind), address);
    const Allocation *above = index_above(index_of(memory, kind), address);
    return (AddressRange){below && below->kind == kind ? below->address + span_of(memory, *below)
                                                       : regions[kind].start,
                          above && above->kind == kind ? above->address : regions[kind].end};
}

static uint64_t place(DeviceMemory *memory, Allocation allocation, AddressRange within) {
    FreeRanges *unused = &memory->unused[allocation.kind];
    free_ranges_remove(unused, within);
    free_ranges_add(unused, (AddressRange){within.start, allocation.address});
    free_ranges_add(unused,
                    (AddressRange){allocation.address + span_of(memory, allocation), within.end});
    index_add(index_of(memory, allocation.kind), allocation);
    memory->bytes_of[allocation.kind] += allocation.bytes;
    return allocation.address;
}

static void unplace(DeviceMemory *memory, Allocation allocation) {
    memory->changes += allocation.kind != MEMORY_LAUNCH;
    FreeRanges *unused = &memory->unused[allocation.kind];
    index_remove(index_of(memory, allocation.kind), allocation.address);
    memory->bytes_of[allocation.kind] -= allocation.is_freed ? 0 : allocation.bytes;
    if (allocation.kind == MEMORY_REGISTERED)
        return;
    AddressRange whole = range_around(memory, allocation.kind, allocation.address);
    free_ranges_remove(unused, (AddressRange){whole.start, allocation.address});
    free_ranges_remove(unused,
                       (AddressRange){allocation.address + span_of(memory, allocation), whole.end});
    free_ranges_add(unused, whole);
}

uint64_t device_allocate_aligned(DeviceMemory *memory, uint64_t bytes, uint64_t alignment,
                                 MemoryKind kind) {
    if (!bytes || bytes > ARENA_BYTES || alignment > ARENA_BYTES)
        return 0;
    Allocation allocation = {.bytes = bytes, .kind = kind};
    bool is_paged =
        memory->on_release && kind < MEMORY_HEAP && !device_offset(memory, regions[kind].start);
    alignment = max_u64(alignment, is_paged ? HOST_PAGE_BYTES : ALIGNMENT);
    AddressRange best = free_ranges_best(&memory->unused[kind],
                                         span_of(memory, allocation) + alignment - ALIGNMENT);
    if (!best.end)
        return 0;
    allocation.address = round_up(best.start, alignment);
    if (bytes <= LARGEST_ON_HUGE_PAGES && kind != MEMORY_RESERVED && !is_paged &&
        !is_shared(memory, kind))
        prefer_huge_pages(
            host_pointer(allocation.address + device_offset(memory, allocation.address)), bytes);
    return place(memory, allocation, best);
}

uint64_t device_allocate(DeviceMemory *memory, uint64_t bytes, MemoryKind kind) {
    return device_allocate_aligned(memory, bytes, ALIGNMENT, kind);
}

bool device_register(DeviceMemory *memory, uint64_t address, uint64_t bytes) {
    if (!bytes || bytes > UINT64_MAX - address ||
        (address < ARENA_START + 2 * HIDDEN_OFFSET && address + bytes > ARENA_START))
        return false;
    const Allocation *below = index_below(&memory->allocations, address + bytes - 1);
    if (below && below->address + below->bytes > address)
        return false;
    index_add(&memory->allocations, (Allocation){address, bytes, MEMORY_REGISTERED, false});
    memory->bytes_of[MEMORY_REGISTERED] += bytes;
    return true;
}

// Whole pages go back to the system, which gives zeros when they are next touched.
static void clear(uint64_t start, uint64_t end, bool is_shared) {
    uint64_t first_page = min_u64(round_up(start, HOST_PAGE_BYTES), end);
    uint64_t last_page = max_u64(end - end % HOST_PAGE_BYTES, first_page);
    memset(host_pointer(start), 0, first_page - start);
    if (last_page > first_page)
        madvise(host_pointer(first_page), last_page - first_page,
                is_shared ? MADV_REMOVE : MADV_DONTNEED);
    memset(host_pointer(last_page), 0, end - last_page);
}

static void quarantine(DeviceMemory *memory, Allocation allocation) {
    memory->changes++;
    memory->bytes_of[allocation.kind] -= allocation.bytes;
    allocation.is_freed = true;
    index_remove(&memory->allocations, allocation.address);
    index_add(&memory->allocations, allocation);
    memory->quarantine[memory->quarantined++ % QUARANTINED_ALLOCATIONS] = allocation.address;
    memory->quarantined_bytes += span_of(memory, allocation);
    while (memory->quarantined - memory->released == QUARANTINED_ALLOCATIONS ||
           memory->quarantined_bytes > QUARANTINED_BYTES) {
        Allocation oldest = *index_below(
            &memory->allocations, memory->quarantine[memory->released++ % QUARANTINED_ALLOCATIONS]);
        memory->quarantined_bytes -= span_of(memory, oldest);
        unplace(memory, oldest);
    }
}

bool device_was_freed(const DeviceMemory *memory, uint64_t address) {
    const Allocation *below = index_below(&memory->allocations, address);
    return below && below->is_freed && address - below->address < below->bytes;
}

bool device_release(DeviceMemory *memory, uint64_t address) {
    const Allocation *found = index_below(&memory->allocations, address);
    if (!found || found->address != address || found->kind == MEMORY_MAPPED || found->is_freed)
        return false;
    if (memory->on_release && found->kind != MEMORY_LAUNCH)
        memory->on_release(memory->context, *found);
    uint64_t start = address + device_offset(memory, address);
    if (found->kind != MEMORY_REGISTERED)
        clear(start, start + span_of(memory, *found), is_shared(memory, found->kind));
    bool is_kept =
        memory->on_release && found->kind <= MEMORY_HEAP && found->kind != MEMORY_REGISTERED;
    (is_kept ? quarantine : unplace)(memory, *found);
    return true;
}

static const Allocation *find_in(const AllocationIndex *index, uint64_t address) {
    const Allocation *allocation = index_below(index, address);
    return allocation && !allocation->is_freed && address - allocation->address < allocation->bytes
               ? allocation
               : NULL;
}

const Allocation *device_find(const DeviceMemory *memory, uint64_t address) {
    return find_in(&memory->allocations, address);
}

uint64_t heap_allocate(DeviceMemory *memory, uint64_t limit, uint64_t bytes, uint64_t alignment) {
    bool fits = bytes <= limit - min_u64(memory->bytes_of[MEMORY_HEAP], limit);
    return fits ? device_allocate_aligned(memory, bytes, alignment, MEMORY_HEAP) : 0;
}

bool heap_release(DeviceMemory *memory, uint64_t address) {
    const Allocation *allocation = device_find(memory, address);
    return !address ||
           (allocation && allocation->kind == MEMORY_HEAP && device_release(memory, address));
}

// Vector loads may run to the end of the last sector; compilers and libraries rely on that.
Allocation device_reach(const DeviceMemory *memory, uint64_t address, bool with_gap) {
    const Allocation *below = index_below(&memory->allocations, address);
    Allocation found = below ? *below : (Allocation){0};
    if (below && found.kind != MEMORY_REGISTERED)
        found.bytes = with_gap ? span_of(memory, found) : round_up(found.bytes, GRANULE);
    return !found.is_freed && address - found.address < found.bytes ? found : (Allocation){0};
}

uint64_t device_reserve(DeviceMemory *memory, uint64_t bytes, uint64_t alignment, uint64_t wanted) {
    AddressRange around = range_around(memory, MEMORY_RESERVED, wanted);
    if (bytes && wanted >= around.start && wanted < around.end && bytes <= around.end - wanted &&
        wanted % max_u64(alignment, ALIGNMENT) == 0)
        return place(memory, (Allocation){wanted, bytes, MEMORY_RESERVED, false}, around);
    return device_allocate_aligned(memory, bytes, alignment, MEMORY_RESERVED);
}

const Allocation *device_find_reservation(const DeviceMemory *memory, uint64_t address) {
    return find_in(&memory->reservations, address);
}

void device_unreserve(DeviceMemory *memory, uint64_t address) {
    unplace(memory, *index_below(&memory->reservations, address));
}

void *physical_memory_create(uint64_t bytes) {
    void *physical = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return physical == MAP_FAILED ? NULL : physical;
}

void physical_memory_free(void *physical, uint64_t bytes) {
    munmap(physical, bytes);
}

// Remapping no bytes of a shared mapping makes a second mapping of the same pages.
bool device_map(DeviceMemory *memory, uint64_t address, uint64_t bytes, void *physical) {
    return mremap(physical, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                  device_bytes_at(memory, address)) != MAP_FAILED;
}

// Zeros take its place, since a running kernel may still believe the range to be valid.
void device_unmap(DeviceMemory *memory, uint64_t address, uint64_t bytes) {
    if (memory->on_release)
        memory->on_release(memory->context, (Allocation){address, bytes, MEMORY_MAPPED, false});
    device_set_access(memory, address, bytes, false);
    map_zeros(address + device_offset(memory, address), bytes, MAP_FIXED);
}

static void add_mapped(DeviceMemory *memory, uint64_t start, uint64_t end) {
    if (end > start)
        index_add(&memory->allocations, (Allocation){start, end - start, MEMORY_MAPPED, false});
}

void device_set_access(DeviceMemory *memory, uint64_t address, uint64_t bytes, bool has_access) {
    memory->changes++;
    AddressRange all = {address, address + bytes};
    for (const Allocation *run = NULL; (run = index_below(&memory->allocations, address + bytes)) &&
                                       run->kind == MEMORY_MAPPED &&
                                       run->address + run->bytes >= address;) {
        all = (AddressRange){min_u64(all.start, run->address),
                             max_u64(all.end, run->address + run->bytes)};
        index_remove(&memory->allocations, run->address);
    }
    add_mapped(memory, all.start, has_access ? all.end : address);
    if (!has_access)
        add_mapped(memory, address + bytes, all.end);
}

uint64_t device_changes(const DeviceMemory *memory) {
    return memory->changes;
}

void device_note_change(DeviceMemory *memory) {
    memory->changes++;
}

uint64_t device_bytes_of(const DeviceMemory *memory, MemoryKind kind) {
    return memory->bytes_of[kind];
}

uint64_t device_reserve_code(DeviceMemory *memory, uint64_t bytes) {
    memory->code_bytes += bytes;
    return memory->code_bytes - bytes;
}
