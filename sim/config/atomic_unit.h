// The unit in a slice of the L2 that does atomics. It is a pipeline: it takes other sectors at its
// full rate, but an addition of floating-point values waits for the last result in the same sector.
#pragma once

#include "sim/base/memory_hints.h"
#include "sim/base/sectors.h"
#include "sim/config/config.h"

// In ticks of the L2's own clock.
typedef struct {
    Tick interval, latency;
} AtomicTimes;

// Of one update of these words of a line.
static inline AtomicTimes atomic_times(const Config *config, AtomicOperands type, WordMask words) {
    uint64_t cycles = config->l2_atomic_interval * count_sectors(sectors_touched(words));
    if (type == ON_DOUBLES)
        cycles = max_u64(cycles, divide_up(count_bits(words) / 2, config->l2_fp64_lanes));
    return (AtomicTimes){
        max_u64(ticks_of(cycles), ticks_of_fine_cycles(config->l2_lookup_interval)),
        type == ON_INTEGERS ? 0 : ticks_of_fine_cycles(config->l2_float_atomic_latency)};
}

static inline Tick last_repeat_starts(AtomicTimes times, unsigned repeats) {
    return (repeats - 1) * max_u64(times.interval, times.latency);
}
