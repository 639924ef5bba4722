// The interface of a warp scheduling policy. A policy only chooses; the sub-core does the rest. To
// add one, write a file in schedulers/ and add a row to sim/config/policies.def.
#pragma once

#include "sim/base/bits.h"

#include <stdbool.h>

enum { MAX_SUBCORE_WARPS = 64, NO_WARP = MAX_SUBCORE_WARPS };

// A bit for each of a sub-core's warp positions.
typedef uint64_t WarpMask;

typedef struct {
    unsigned last;                      // the position that issued last, or NO_WARP
    bool last_goes_on;                  // that warp is still there and did not ask to yield
    WarpMask running;                   // resident, and not waiting for memory or at a barrier
    unsigned active_limit;              // sm.active_warps
    uint64_t memory;                    // the policy's own; zero at the start of a kernel
    uint64_t births[MAX_SUBCORE_WARPS]; // higher for warps that started later
} SchedulerView;

typedef struct {
    // One of `ready`, which is never empty; or NO_WARP to leave the cycle unused.
    unsigned (*pick)(SchedulerView *view, WarpMask ready);
} SchedulerPolicy;

#define SCHEDULER(id, name) extern const SchedulerPolicy id##_scheduler;
#include "sim/config/policies.def"

// What policies have in common.

static inline bool can_stay_on_last(const SchedulerView *view, WarpMask ready) {
    return view->last_goes_on && (ready & bit(view->last));
}

// A warp that yields is passed over once, if there is another.
static inline WarpMask without_last(const SchedulerView *view, WarpMask ready) {
    WarpMask others = view->last == NO_WARP ? ready : ready & ~bit(view->last);
    return others ? others : ready;
}

static inline unsigned oldest_of(const SchedulerView *view, WarpMask warps) {
    unsigned oldest = lowest_bit(warps);
    FOR_EACH_BIT(position, warps & (warps - 1))
        oldest = view->births[position] < view->births[oldest] ? (unsigned)position : oldest;
    return oldest;
}

static inline unsigned next_in_turn(const SchedulerView *view, WarpMask warps) {
    WarpMask later = warps & ~low_bits(view->last + 1);
    return lowest_bit(later ? later : warps);
}
