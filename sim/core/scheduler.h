// The sub-core's side of a warp scheduling policy.
#pragma once

#include "sim/base/bits.h"
#include "sim/plugin/lanesim_plugin.h"

enum { MAX_SUBCORE_WARPS = LANESIM_POSITIONS };

// A bit for each of a sub-core's warp positions.
typedef uint64_t WarpMask;

// Call it when a warp starts at `position`. Those that were younger move down a rank.
static inline void rank_as_youngest(LanesimWarps *view, unsigned position) {
    WarpMask younger = 0;
    for (unsigned digit = 0; digit < LANESIM_RANK_BITS; digit++) {
        WarpMask bits = view->rank_bits[digit];
        younger = bits & bit(position) ? younger & bits : younger | bits;
    }
    WarpMask borrow = view->ranked & bit(position) ? younger : 0;
    view->ranked |= bit(position);
    WarpMask rank = count_bits(view->ranked) - 1;
    for (unsigned digit = 0; digit < LANESIM_RANK_BITS; digit++) {
        WarpMask bits = view->rank_bits[digit];
        view->rank_bits[digit] = ((bits ^ borrow) & ~bit(position)) | (rank >> digit & 1)
                                                                          << position;
        borrow &= ~bits;
    }
}
