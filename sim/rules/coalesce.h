// Which lines and sectors one memory instruction touches.
#pragma once

#include "isa/lanes.h"
#include "sim/base/sectors.h"

// A lane's access is at most 32 bytes, which in local memory is nine words in as many lines.
enum {
    MAX_ACCESS_BYTES = 32,
    MAX_COALESCED_LINES = MAX_LANES * (MAX_ACCESS_BYTES / WORD_BYTES + 1)
};

// Fills `lines` in order of first use, and returns how many there are.
unsigned coalesce(const Addresses *addresses, unsigned access_bytes, LineAccess *lines);

// Each resident warp has its own stretch of local memory, far from any global address.
static inline uint64_t local_memory_base(uint64_t warp) {
    return bit(62) + (warp << 31);
}

// The same as coalesce for local memory, where the hardware interleaves the words of a warp's
// `warp_lanes` threads from `warp_base`, so that equal offsets are neighbours.
unsigned coalesce_local(const Addresses *addresses, unsigned access_bytes, unsigned warp_lanes,
                        uint64_t warp_base, LineAccess *lines);

// How many of the lines are in the busiest of the L1's banks of tags.
unsigned busiest_tag_bank(const LineAccess *lines, unsigned count, unsigned banks);
