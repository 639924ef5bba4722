#include "sim/exec/allocation_index.h"

#include <string.h>

enum { LEAF_CAPACITY = 256 };

// It is never empty.
struct IndexLeaf {
    size_t count;
    Allocation items[LEAF_CAPACITY];
};

// How many of the items start at or below `address`. Each begins with its own address.
static inline size_t count_up_to(const void *items, size_t count, size_t size, uint64_t address) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (*(const uint64_t *)((const char *)items + middle * size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t branches_up_to(const AllocationIndex *index, uint64_t address) {
    return count_up_to(index->items, index->count, sizeof(IndexBranch), address);
}

static size_t items_up_to(const IndexLeaf *leaf, uint64_t address) {
    return count_up_to(leaf->items, leaf->count, sizeof(Allocation), address);
}

const Allocation *index_below(const AllocationIndex *index, uint64_t address) {
    size_t branches = branches_up_to(index, address);
    const IndexLeaf *leaf = branches ? index->items[branches - 1].leaf : NULL;
    return leaf ? &leaf->items[items_up_to(leaf, address) - 1] : NULL;
}

const Allocation *index_above(const AllocationIndex *index, uint64_t address) {
    size_t branches = branches_up_to(index, address);
    const IndexLeaf *leaf = branches ? index->items[branches - 1].leaf : NULL;
    size_t items = leaf ? items_up_to(leaf, address) : 0;
    if (leaf && items < leaf->count)
        return &leaf->items[items];
    return branches < index->count ? index->items[branches].leaf->items : NULL;
}

static void add_branch(AllocationIndex *index, size_t position, const Allocation *items,
                       size_t count) {
    IndexLeaf *leaf = NEW(IndexLeaf);
    leaf->count = count;
    memcpy(leaf->items, items, count * sizeof *items);
    IndexBranch *branches = ARRAY_RESERVE(index, index->count + 1);
    memmove(branches + position + 1, branches + position,
            (index->count++ - position) * sizeof *branches);
    branches[position] = (IndexBranch){items->address, leaf};
}

void index_add(AllocationIndex *index, Allocation allocation) {
    if (!index->count) {
        add_branch(index, 0, &allocation, 1);
        return;
    }
    size_t branches = branches_up_to(index, allocation.address);
    size_t branch = branches ? branches - 1 : 0;
    IndexLeaf *leaf = index->items[branch].leaf;
    size_t position = items_up_to(leaf, allocation.address);
    memmove(leaf->items + position + 1, leaf->items + position,
            (leaf->count++ - position) * sizeof allocation);
    leaf->items[position] = allocation;
    index->items[branch].first = leaf->items->address;
    if (leaf->count == LEAF_CAPACITY) {
        leaf->count /= 2;
        add_branch(index, branch + 1, leaf->items + leaf->count, leaf->count);
    }
}

void index_remove(AllocationIndex *index, uint64_t address) {
    size_t after = branches_up_to(index, address);
    IndexBranch *branch = &index->items[after - 1];
    IndexLeaf *leaf = branch->leaf;
    size_t items = items_up_to(leaf, address);
    memmove(leaf->items + items - 1, leaf->items + items,
            (leaf->count-- - items) * sizeof(Allocation));
    branch->first = leaf->items->address;
    if (leaf->count)
        return;
    free(leaf);
    memmove(branch, branch + 1, (index->count-- - after) * sizeof *branch);
}
