#include "sim/exec/free_ranges.h"

#include "sim/base/alloc.h"

#include <search.h>

static uint64_t size_of(const AddressRange *range) {
    return range->end - range->start;
}

static int by_size(const void *a, const void *b) {
    const AddressRange *first = a;
    const AddressRange *second = b;
    if (size_of(first) != size_of(second))
        return size_of(first) < size_of(second) ? -1 : 1;
    return (first->start > second->start) - (first->start < second->start);
}

void free_ranges_add(FreeRanges *ranges, AddressRange range) {
    if (range.end <= range.start)
        return;
    AddressRange *kept = NEW(AddressRange);
    *kept = range;
    require_memory(tsearch(kept, &ranges->tree, by_size));
}

void free_ranges_remove(FreeRanges *ranges, AddressRange range) {
    void **node = range.end > range.start ? tfind(&range, &ranges->tree, by_size) : NULL;
    void *kept = node ? *node : NULL;
    if (kept)
        tdelete(&range, &ranges->tree, by_size);
    free(kept);
}

typedef struct {
    uint64_t bytes;
    AddressRange *best;
} Search;

// It never matches, so the search goes down to a leaf. The last range that fits is the least.
static int towards_best(const void *key, const void *candidate) {
    const Search *search = key;
    if (size_of(candidate) < search->bytes)
        return 1;
    *search->best = *(const AddressRange *)candidate;
    return -1;
}

AddressRange free_ranges_best(const FreeRanges *ranges, uint64_t bytes) {
    AddressRange best = {0};
    (void)tfind(&(Search){bytes, &best}, &ranges->tree, towards_best);
    return best;
}
