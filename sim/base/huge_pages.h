// The model's state is large and is read all over, so faults and TLB misses on small pages can take
// half of a short run. These are only hints to the host.
#pragma once

#include <stddef.h>

// For the whole pages within the range.
void prefer_huge_pages(void *start, size_t bytes);

// Only for a process of our own, since it changes how malloc behaves.
void put_heap_on_huge_pages(void);
