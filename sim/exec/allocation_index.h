// Allocations in order of address. Finding one is fast, since kernels do it whenever they go from
// one to another, and adding or removing one moves only a few others.
#pragma once

#include "sim/base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    MEMORY_DEVICE,
    MEMORY_PINNED,
    MEMORY_MANAGED,
    MEMORY_REGISTERED, // the host's own, at its own address
    MEMORY_HEAP,       // from malloc in a kernel
    MEMORY_INTERNAL,   // module variables and the like, which the program may not free
    MEMORY_LAUNCH,     // a running launch's parameters
    MEMORY_MAPPED,     // a run of virtual memory that kernels have been given access to
    MEMORY_RESERVED,   // addresses for that, which are no memory
    MEMORY_KIND_COUNT
} MemoryKind;

typedef struct {
    uint64_t address, bytes;
    MemoryKind kind;
    bool is_freed; // but its addresses are not yet used again
} Allocation;

typedef struct IndexLeaf IndexLeaf;

typedef struct {
    uint64_t first; // the address of its first allocation
    IndexLeaf *leaf;
} IndexBranch;

// A B-tree of two levels. Zero-initialised it is empty.
typedef ARRAY(IndexBranch) AllocationIndex;

// The last that starts at or below the address, and the first that starts above it. Each may be
// NULL, and lasts until the next change.
const Allocation *index_below(const AllocationIndex *index, uint64_t address);
const Allocation *index_above(const AllocationIndex *index, uint64_t address);

void index_add(AllocationIndex *index, Allocation allocation);
// One must start there.
void index_remove(AllocationIndex *index, uint64_t address);
