// The interface of a replacement policy. To add one, write a file in replacement/ and add a row to
// sim/config/policies.def.
#pragma once

#include "sim/base/bits.h"

// A policy keeps 64 bits for each set of up to 16 ways, zero at first. It is asked for a victim
// only when the set is full.
typedef struct {
    uint64_t (*after_hit)(uint64_t state, unsigned way);
    uint64_t (*after_fill)(uint64_t state, unsigned way);
    unsigned (*victim)(uint64_t state, unsigned ways);
} ReplacementPolicy;

#define REPLACEMENT(id, name) extern const ReplacementPolicy id##_replacement;
#include "sim/config/policies.def"

// For policies that take no notice of hits.
static inline uint64_t state_unchanged(uint64_t state, unsigned way) {
    (void)way;
    return state;
}
