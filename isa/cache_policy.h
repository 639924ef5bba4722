// An L2 cache policy: the high word of what PTX's createpolicy makes, which a load, a store or a
// bulk copy may be given. The layout is that of the code which the compiler emits to make one.
#pragma once

#include "sim/base/bits.h"
#include "sim/base/memory_hints.h"

#include <stdbool.h>

// A policy gives its primary priority to a fraction of all lines, or to a range of aligned blocks.
// 0 is no policy. Trace files store these words.
typedef uint32_t CachePolicy;

enum {
    POLICY_IS_RANGE = 1 << 27,
    POLICY_PRIMARY_SHIFT = 25,           // 0 unchanged, 1 first, 2 last, 3 normal
    POLICY_SECONDARY_IS_FIRST = 1 << 24, // or else unchanged
    POLICY_SIZE_SHIFT = 20, // sixteenths less one; or the bits of a block's size less 12
    POLICY_FIRST_BLOCK_SHIFT = 12,
    POLICY_BLOCKS_SHIFT = 5,
    POLICY_BLOCK_MASK = 127,
};

static inline bool policy_covers(CachePolicy policy, uint64_t address) {
    unsigned size = policy >> POLICY_SIZE_SHIFT & 15;
    if (!(policy & POLICY_IS_RANGE))
        return is_in_share(address, size + 1, 16);
    uint64_t block = (address >> (size + 12)) - (policy >> POLICY_FIRST_BLOCK_SHIFT);
    return (block & POLICY_BLOCK_MASK) < (policy >> POLICY_BLOCKS_SHIFT & POLICY_BLOCK_MASK);
}

// The priority of the line that starts at `address`.
static inline EvictionPriority policy_priority(CachePolicy policy, uint64_t address) {
    static const EvictionPriority primary[] = {EVICT_NORMALLY, EVICT_FIRST, EVICT_LAST,
                                               EVICT_NORMALLY};
    if (!policy)
        return EVICT_NORMALLY;
    if (policy_covers(policy, address))
        return primary[policy >> POLICY_PRIMARY_SHIFT & 3];
    return policy & POLICY_SECONDARY_IS_FIRST ? EVICT_FIRST : EVICT_NORMALLY;
}
