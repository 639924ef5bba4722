// The unused parts of a range of addresses, by size.
#pragma once

#include <stdint.h>

// It is empty if `end` is not above `start`.
typedef struct {
    uint64_t start, end;
} AddressRange;

// Zero-initialised it has none.
typedef struct {
    void *tree;
} FreeRanges;

// Both ignore an empty range.
void free_ranges_add(FreeRanges *ranges, AddressRange range);
void free_ranges_remove(FreeRanges *ranges, AddressRange range);

// The smallest that has so many bytes, and of those the lowest; or an empty one.
AddressRange free_ranges_best(const FreeRanges *ranges, uint64_t bytes);
