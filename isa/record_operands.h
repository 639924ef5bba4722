// What timing needs to know of one execution besides its addresses. The meaning of each operand
// depends on the instruction's action, and absent ones are 0. Trace files store these numbers.
#pragma once

#include <stdint.h>

enum {
    MAX_RECORD_OPERANDS = 16,
    MAX_CLUSTER_BLOCKS = 16,
    BLOCK_BARRIERS = 16,
    WARPGROUP_WARPS = 4
};

enum {
    OPERAND_BARRIER_ID = 0,
    OPERAND_BARRIER_THREADS = 1, // 0 for the whole block
    OPERAND_GROUPS_LEFT = 0,     // of a wait for copies or for MMAs
    OPERAND_NANOSECONDS = 0,     // ACTION_SLEEP
    OPERAND_CACHE_POLICY = 0,    // of a load, a store, an atomic or a cp.async
    OPERAND_DISTINCT_VALUES = 0, // among the lanes of a match
    OPERAND_AMOUNT = 0,          // columns of tensor memory, or registers for each thread
};

// Whatever sets up, signals or waits for an mbarrier. If the record has addresses, each lane
// signals the barrier at its own; otherwise the one in the operand is signalled once.
enum {
    OPERAND_MBARRIER,
    OPERAND_MULTICAST, // a bit for each block that gets the signal, at the same offset; or 0
    OPERAND_ARRIVALS,
    OPERAND_DROPS,
    OPERAND_BYTES_EXPECTED,
    OPERAND_BYTES_DELIVERED,
    OPERAND_LANE_COUNTS,       // from here on, if the lanes' counts differ; see recorded_update
    OPERAND_INITIAL_STATE = 1, // the barrier's word
    OPERAND_PHASE = 1,         // of a wait. A test that failed has no operands.
};

// If a record that sets up mbarriers has addresses, its operands are instead the arrivals that each
// lane's barrier expects, packed from the lowest bits up.
enum { ARRIVALS_BITS = 20, ARRIVALS_IN_OPERAND = 3 };

// A bulk copy, after OPERAND_MBARRIER and OPERAND_MULTICAST. Its side in global memory is a box:
// rows of equal length, and up to four pairs of a count and a pitch, innermost first.
enum {
    OPERAND_COPY_KIND = 2, // a BulkKind, with a CachePolicy in the high word
    OPERAND_SHARED_BYTES,  // that it reads or writes there
    OPERAND_SIGNALLED_BYTES,
    OPERAND_BOX_ADDRESS,
    OPERAND_ROW_BYTES,
    OPERAND_BOX_AXES,
    BOX_AXES = 4,
};

typedef enum { BULK_LOAD, BULK_STORE, BULK_REDUCE, BULK_PREFETCH, BULK_TO_BLOCK } BulkKind;

// An asynchronous MMA: a warp's share of it, or an SM's. K counts as if A were dense.
enum {
    OPERAND_MMA_TYPE,
    OPERAND_MMA_M,
    OPERAND_MMA_N,
    OPERAND_MMA_K,
    OPERAND_A_BYTES, // from shared memory
    OPERAND_B_BYTES,
    OPERAND_ENDS_GROUP,
};

// The top byte of a shared address in a record is 0 for the block's own memory, and otherwise 1
// plus the rank of another block of its cluster.
enum { RANK_SHIFT = 24, SHARED_OFFSET_MASK = (1 << RANK_SHIFT) - 1 };

static inline uint32_t in_block_of_rank(uint32_t address, unsigned rank, unsigned own_rank) {
    return (address & SHARED_OFFSET_MASK) | (rank == own_rank ? 0 : (rank + 1) << RANK_SHIFT);
}

static inline unsigned rank_at(uint32_t address, unsigned own_rank) {
    return address >> RANK_SHIFT ? (address >> RANK_SHIFT) - 1 : own_rank;
}
