// A barrier in shared memory that counts arrivals and bytes. Compiled code builds the word itself,
// so its layout is not ours: bits 1 to 20 hold minus the expected arrivals, 21 to 41 the bytes to
// come, 43 to 62 minus the pending arrivals, and 63 the phase.
#pragma once

#include "sim/base/text.h"

typedef uint64_t Mbarrier;

typedef struct {
    uint32_t arrivals;
    uint32_t drops; // arrivals that later phases no longer expect
    int32_t bytes;  // announced if positive, delivered if negative
} MbarrierUpdate;

// Code that allocates tensor memory for a pair of blocks expects the driver to have set this one
// up.
enum { PAIR_HANDSHAKE_ADDRESS = 0x48 };

Mbarrier mbarrier_make(uint32_t arrivals, bool phase);
Mbarrier mbarrier_updated(Mbarrier barrier, MbarrierUpdate update);

uint32_t mbarrier_expected(Mbarrier barrier);

static inline MbarrierUpdate mbarrier_sum(MbarrierUpdate a, MbarrierUpdate b) {
    return (MbarrierUpdate){a.arrivals + b.arrivals, a.drops + b.drops,
                            (int32_t)((uint32_t)a.bytes + (uint32_t)b.bytes)};
}

// Lanes may give different counts to different mbarriers. The record then has the update for a
// count of 1, and 20 bits for each of 32 lanes. A lane's count multiplies the bytes if there are
// any, and otherwise the arrivals and drops. This returns the number of operands.
uint8_t put_lane_counts(uint64_t *operands, uint32_t lanes, const uint32_t *counts);
// What those lanes of a record with `count` operands give together.
MbarrierUpdate recorded_update(const uint64_t *operands, unsigned count, uint64_t lanes);

static inline Mbarrier pair_handshake(unsigned rank) {
    return mbarrier_make(1, rank % 2 == 0);
}

static inline bool mbarrier_has_passed(Mbarrier barrier, bool phase) {
    return barrier >> 63 != phase;
}

// Adds what a wait for it is still waiting for.
void mbarrier_describe(Mbarrier barrier, uint32_t address, Text *text);
