// Lane masks, and the addresses that the lanes of one instruction touch.
#pragma once

#include "sim/base/bits.h"
#include "sim/base/text.h"

#include <stdbool.h>

typedef uint64_t LaneMask;

enum { MAX_LANES = 64 };

// Trace files store these numbers.
typedef enum {
    SPACE_NONE = 0,
    SPACE_GLOBAL = 1,
    SPACE_SHARED = 2,
    SPACE_LOCAL = 3,
    SPACE_CONSTANT = 4,
    SPACE_GENERIC = 5, // instructions only: each execution resolves it to one of the others
    SPACE_TENSOR = 6,  // this and the next are only in access logs
    SPACE_LANES = 7,
} Space;

// Shared and local addresses are offsets within their windows. A constant's is bank << 16 | offset.
typedef struct {
    LaneMask lanes; // those that have an address; 0 if the source recorded none
    Space space;
    // The common case is kept compact: lane l is at base + (l - lowest lane) * stride.
    bool strided;
    uint64_t base, stride;
    uint64_t of_lane[MAX_LANES]; // when not strided
} Addresses;

static inline uint64_t lane_address(const Addresses *addresses, unsigned lane) {
    if (!addresses->strided)
        return addresses->of_lane[lane];
    return addresses->base + (lane - lowest_bit(addresses->lanes)) * addresses->stride;
}

// Whether the lanes, of which there must be one, are evenly spaced, however they were given.
static inline bool find_stride(const Addresses *addresses, uint64_t *stride) {
    unsigned first = lowest_bit(addresses->lanes);
    LaneMask others = addresses->lanes & ~bit(first);
    *stride = 0;
    if (!others)
        return true;
    if (addresses->strided) {
        *stride = addresses->stride;
        return true;
    }
    unsigned second = lowest_bit(others);
    uint64_t base = addresses->of_lane[first];
    *stride = (uint64_t)((int64_t)(addresses->of_lane[second] - base) / (int64_t)(second - first));
    FOR_EACH_BIT(lane, others) {
        if (addresses->of_lane[lane] != base + (lane - first) * *stride)
            return false;
    }
    return true;
}

// Whether the set bits form one unbroken run.
static inline bool lanes_are_adjacent(LaneMask lanes) {
    return (((lanes | (lanes - 1)) + 1) & lanes) == 0;
}

const char *space_name(Space space);
// "0-3, 7", or in hexadecimal if that would be long.
Label label_lanes(LaneMask lanes);
