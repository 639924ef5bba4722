// The interface of a warp scheduling policy. A policy only chooses; the sub-core does the rest. To
// add one, write a file in schedulers/ and add a row to sim/config/policies.def.
#pragma once

#include "sim/base/bits.h"

#include <stdbool.h>

enum { RANK_BITS = 6, MAX_SUBCORE_WARPS = 1 << RANK_BITS, NO_WARP = MAX_SUBCORE_WARPS };

// A bit for each of a sub-core's warp positions.
typedef uint64_t WarpMask;

typedef struct {
    unsigned last;         // the position that issued last, or NO_WARP
    bool last_goes_on;     // that warp is still there and did not ask to yield
    WarpMask running;      // resident, and not waiting for memory or at a barrier
    unsigned active_limit; // sm.active_warps
    uint64_t memory;       // the policy's own; zero at the start of a kernel
    // The positions that have had a warp are ranked by when their last one started, from 0. Each
    // mask has one bit of every rank, so that the oldest of a set is found without a search.
    WarpMask ranked;
    WarpMask rank_bits[RANK_BITS];
} SchedulerView;

typedef struct {
    // One of `ready`, which is never empty; or NO_WARP to leave the cycle unused.
    unsigned (*pick)(SchedulerView *view, WarpMask ready);
} SchedulerPolicy;

#define SCHEDULER(id, name) extern const SchedulerPolicy id##_scheduler;
#include "sim/config/policies.def"

// For the sub-core, when a warp starts at `position`. Those that were younger move down a rank.
static inline void rank_as_youngest(SchedulerView *view, unsigned position) {
    WarpMask younger = 0;
    for (unsigned digit = 0; digit < RANK_BITS; digit++) {
        WarpMask bits = view->rank_bits[digit];
        younger = bits & bit(position) ? younger & bits : younger | bits;
    }
    WarpMask borrow = view->ranked & bit(position) ? younger : 0;
    view->ranked |= bit(position);
    WarpMask rank = count_bits(view->ranked) - 1;
    for (unsigned digit = 0; digit < RANK_BITS; digit++) {
        WarpMask bits = view->rank_bits[digit];
        view->rank_bits[digit] = ((bits ^ borrow) & ~bit(position)) | (rank >> digit & 1)
                                                                          << position;
        borrow &= ~bits;
    }
}

// What policies have in common.

static inline bool can_stay_on_last(const SchedulerView *view, WarpMask ready) {
    return view->last_goes_on && (ready & bit(view->last));
}

// A warp that yields is passed over once, if there is another.
static inline WarpMask without_last(const SchedulerView *view, WarpMask ready) {
    WarpMask others = view->last == NO_WARP ? ready : ready & ~bit(view->last);
    return others ? others : ready;
}

// `flip` is all ones to find the lowest rank, and 0 to find the highest.
static inline unsigned first_by_rank(const SchedulerView *view, WarpMask warps, WarpMask flip) {
#pragma GCC unroll 6
    for (unsigned digit = RANK_BITS; digit--;) {
        WarpMask better = warps & (view->rank_bits[digit] ^ flip);
        warps = better ? better : warps;
    }
    return lowest_bit(warps);
}

static inline unsigned oldest_of(const SchedulerView *view, WarpMask warps) {
    return first_by_rank(view, warps, UINT64_MAX);
}

static inline unsigned youngest_of(const SchedulerView *view, WarpMask warps) {
    return first_by_rank(view, warps, 0);
}

static inline unsigned next_in_turn(const SchedulerView *view, WarpMask warps) {
    WarpMask later = warps & ~low_bits(view->last + 1);
    return lowest_bit(later ? later : warps);
}
