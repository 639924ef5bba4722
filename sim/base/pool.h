// A growable set of equal-sized items named by index, with constant-time reuse. Taking an item may
// move the others, so hold indexes and not pointers across pool_take.
#pragma once

#include "sim/base/alloc.h"

#include <stdint.h>

#define NO_INDEX UINT32_MAX

typedef struct {
    char *items;
    size_t item_size, count, capacity;
    ARRAY(uint32_t) spare;
} Pool;

#define POOL_OF(type) ((Pool){.item_size = sizeof(type)})

static inline void *pool_at(const Pool *pool, uint32_t index) {
    return pool->items + (size_t)index * pool->item_size;
}

// The item's contents are left over from its last use.
static inline uint32_t pool_take(Pool *pool) {
    if (pool->spare.count)
        return pool->spare.items[--pool->spare.count];
    if (pool->count == pool->capacity)
        pool->items = grow_array(pool->items, &pool->capacity, pool->count + 1, pool->item_size);
    return (uint32_t)pool->count++;
}

static inline void pool_give_back(Pool *pool, uint32_t index) {
    ARRAY_PUSH(&pool->spare, index);
}

static inline size_t pool_in_use(const Pool *pool) {
    return pool->count - pool->spare.count;
}

static inline void pool_free(Pool *pool) {
    free(pool->items);
    free(pool->spare.items);
}
