// Memory of every kind: allocating it, describing it, and moving its bytes.
#pragma once

#include "sim/driver/operation.h"

enum { PITCH_ALIGNMENT = 512 };

// Stream-ordered allocations are counted against a pool. It keeps nothing in reserve, so it has
// nothing to trim.
typedef struct {
    Object object;
    MemoryKind kind;
    uint64_t most_bytes; // or 0
    Usage used;          // what the program has allocated and not freed
    Usage reserved;      // that, and what it has freed in a stream that has not got so far
    uint64_t release_threshold;
    int reuses[3]; // CUDA's three policies
} Pool;

// Where a page of managed memory is wanted. The driver keeps advice only to hand it back.
typedef enum { PLACE_NONE, PLACE_DEVICE, PLACE_HOST } MemoryPlace;
typedef enum {
    ADVICE_READ_MOSTLY,
    ADVICE_PREFERRED_PLACE,
    ADVICE_USED_BY_DEVICE,
    ADVICE_USED_BY_HOST,
    ADVICE_LAST_PREFETCH,
    ADVICE_COUNT
} Advice;

// An allocation or a registration. It is open while the program may use it. Its memory stays for as
// long as a stream has yet to reach its free, or a graph has a node that allocates it.
typedef struct {
    Object object;
    uint64_t address, bytes, id;
    MemoryKind kind;
    unsigned flags;
    bool synchronises_copies, belongs_to_graph;
    Pool *pool;                      // a reference, or NULL
    uint64_t freed_in;               // the number of the stream that freed it last
    uint8_t (*advice)[ADVICE_COUNT]; // for each page; NULL if there has been none
} Block;

// What is known of an address. `range.bytes` is 0 for pageable memory.
typedef struct {
    Allocation range;
    Block *block; // NULL for a variable or for virtual memory
    bool is_on_host, is_managed;
} PointerInfo;

extern const ObjectType pool_type;

// memory.c

uint64_t memory_left(const Driver *driver);
Status block_create(Caller *caller, Block **block, size_t bytes, MemoryKind kind);
// The one that starts at the address, or NULL.
Block *block_at(const Driver *driver, uint64_t address);
// The program has finished with it.
void block_close(Driver *driver, Block *block);
PointerInfo describe_pointer(const Driver *driver, uint64_t address);

Status memory_allocate(Caller *caller, uint64_t *address, size_t bytes, MemoryKind kind,
                       unsigned flags);
Status memory_allocate_rows(Caller *caller, uint64_t *address, size_t *pitch, Extent extent);
Status memory_register(Caller *caller, uint64_t address, size_t bytes, unsigned flags);
// Waits for the GPU first. `kinds` has a bit for each kind of memory that the call may free.
Status memory_deallocate(Caller *caller, uint64_t address, uint64_t kinds);

Status memory_advise(Caller *caller, uint64_t address, size_t bytes, Advice advice, uint8_t value);
Status memory_prefetch(Caller *caller, uint64_t address, size_t bytes, MemoryPlace place,
                       Handle handle);
Status memory_reset_persisting(Caller *caller);
// The value is 0 unless all the pages agree.
Status memory_recall_advice(Caller *caller, uint64_t address, size_t bytes, Advice advice,
                            uint8_t *value);

// pools.c

static inline Pool *pool_find(const Caller *caller, Handle handle) {
    return object_find(caller->driver, &pool_type, handle);
}

Pool *pool_create(Driver *driver, MemoryKind kind, uint64_t most_bytes);
Status pool_destroy(Caller *caller, Handle handle);
Pool *default_pool(Driver *driver, MemoryKind kind);
Pool *current_pool(Driver *driver, MemoryKind kind);
Status pool_make_current(Caller *caller, Handle handle, MemoryKind kind);

Status stream_allocate(Caller *caller, uint64_t *address, size_t bytes, Pool *pool, Handle handle);
Status stream_free(Caller *caller, uint64_t address, Handle handle);

// A graph's allocation has one address in every launch, so its memory is set aside at once.
Operation allocation_operation(Caller *caller, uint64_t *address, size_t bytes, MemoryKind kind);
Operation free_operation(Caller *caller, uint64_t address);
void graph_block_set_live(Driver *driver, Block *block, bool is_live);

// virtual_memory.c

enum { VIRTUAL_PAGE_BYTES = 2 << 20 };

// With CUDA's numbers.
typedef enum { MAPPING_NONE, MAPPING_READ, MAPPING_READ_WRITE = 3 } MappingAccess;

// Bytes with no address. Each of the program's retains and each mapping is a reference.
typedef struct {
    Object object;
    void *bytes;
    uint64_t size, retains;
    uint64_t properties[4]; // as the program gave them
} PhysicalMemory;

typedef struct {
    uint64_t address, bytes;
    PhysicalMemory *physical;
    MappingAccess access;
} Mapping;

Status virtual_reserve(Caller *caller, uint64_t *address, size_t bytes, size_t alignment,
                       uint64_t wanted);
Status virtual_unreserve(Caller *caller, uint64_t address, size_t bytes);
Status physical_create(Caller *caller, Handle *handle, size_t bytes, const void *properties);
PhysicalMemory *physical_find(const Caller *caller, Handle handle);
Status physical_retain(Caller *caller, Handle *handle, uint64_t address);
Status physical_release(Caller *caller, Handle handle);
// The one that holds the address, or NULL.
Mapping *mapping_at(const Driver *driver, uint64_t address);
Status virtual_map(Caller *caller, uint64_t address, size_t bytes, size_t offset, Handle handle);
Status virtual_unmap(Caller *caller, uint64_t address, size_t bytes);
Status virtual_set_access(Caller *caller, uint64_t address, size_t bytes, MappingAccess access);

// copies.c

// With CUDA's layout. The width counts values.
typedef struct {
    uint64_t address;
    size_t pitch;
    unsigned value, value_bytes;
    size_t width, height;
} Fill;

Copy linear_copy(uint64_t to, uint64_t from, size_t bytes, Direction direction);
// The same copy, counted in texels or in bytes.
Copy copy_in_units(const Caller *caller, Copy copy, bool counts_texels);
Operation copy_operation(Caller *caller, Copy copy);
Operation fill_operation(Caller *caller, Fill fill);
Operation box_fill_operation(Caller *caller, Rows to, Extent extent, unsigned value,
                             unsigned value_bytes);

// The host goes on at once, unless the copy is of pageable memory and too long to be staged.
Status copy_later(Caller *caller, Operation operation, Handle handle);
Status copy_now(Caller *caller, Operation operation, Handle handle);
// A fill by a call that is not named Async. The host waits unless the memory is the device's own.
Status fill_now(Caller *caller, Operation operation);

// memory_operations.c

// A stream's write of a word, or its wait for one. With CUDA's numbers and layout.
typedef struct {
    enum {
        MEMORY_WAIT_32 = 1,
        MEMORY_WRITE_32,
        MEMORY_FLUSH,
        MEMORY_WAIT_64,
        MEMORY_WRITE_64,
        MEMORY_BARRIER
    } kind;
    uint64_t address, value;
    unsigned flags;
    uint64_t reserved[2];
} MemoryOperation;

Operation memory_operations(Caller *caller, const MemoryOperation *steps, unsigned count);
// One step. A wait sees only the bits of its word that are in the mask.
Operation word_operation(Caller *caller, MemoryOperation step, uint64_t mask);
// For steps that need no checking.
Command memory_operations_command(Driver *driver, const MemoryOperation *steps, unsigned count);
MemoryOperation *memory_operations_of(const Command *command, unsigned *count);
