// Simulated time. Cores count whole cycles. Everything on another clock counts ticks, a fixed
// fraction of a core cycle, so that all time is integer and the same on every host.
#pragma once

#include <stdint.h>

typedef uint64_t Cycle;
typedef uint64_t Tick;

enum { TICK_BITS = 16, TICKS_PER_CYCLE = 1 << TICK_BITS };

#define NEVER UINT64_MAX

static inline Tick ticks_of(Cycle cycle) {
    return cycle << TICK_BITS;
}

// The first cycle that starts at or after `tick`.
static inline Cycle cycle_at(Tick tick) {
    return tick == NEVER ? NEVER : (tick + TICKS_PER_CYCLE - 1) >> TICK_BITS;
}
