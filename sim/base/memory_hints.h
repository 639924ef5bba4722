// What a program tells the GPU about its memory, apart from its accesses.
#pragma once

#include <stdint.h>

// Trace files store these numbers.
typedef enum {
    PAGES_ALLOCATE,
    PAGES_FREE,
    PAGES_ALLOCATE_MANAGED,
    PAGES_FREE_MANAGED,
    PAGES_HOST_TOUCH,
    PAGES_PREFETCH_TO_GPU,
    PAGES_PREFETCH_TO_HOST,
    PAGES_SET_READ_MOSTLY,
    PAGES_UNSET_READ_MOSTLY,
    PAGES_PREFER_NOWHERE,
    PAGES_PREFER_GPU,
    PAGES_PREFER_HOST,
    PAGES_SET_ACCESSED_BY_GPU,
    PAGES_UNSET_ACCESSED_BY_GPU,
    PAGES_RESET_PERSISTING, // of the whole L2; it has no range
    PAGE_CHANGE_COUNT
} PageChange;

// How readily the L2 gives up a line. With the numbers of cudaAccessProperty, which traces store.
typedef enum { EVICT_NORMALLY, EVICT_FIRST, EVICT_LAST } EvictionPriority;

// What the L2 needs to know of an atomic to time it.
typedef enum { ON_INTEGERS, ON_FLOATS, ON_DOUBLES } AtomicOperands;

enum { WHOLE_WINDOW = 1 << 16 };

// CUDA's access policy window. `share` of its lines, out of WHOLE_WINDOW, get the first priority.
typedef struct {
    uint64_t address, bytes;
    uint32_t share;
    EvictionPriority chosen, others;
} AccessWindow;

// A launch's wishes for the caches.
typedef struct {
    uint32_t carveout; // 0 for no preference; or 1 plus a percentage of the most shared memory
    AccessWindow window;
    uint64_t set_aside; // bytes of the L2 that the window's lines may persist in
} CacheHints;
