// Between the system's picoseconds and the chip's ticks.
#include "sim/system/state.h"

#include <math.h>

Picoseconds picoseconds_of(Cycle cycles, double hertz) {
    return (Picoseconds)llround((double)cycles * 1e9 / hertz * 1000);
}

Picoseconds time_of_tick(const System *system, Tick tick) {
    if (tick == NEVER)
        return NEVER;
    Tick since = tick - min_u64(ticks_of(system->origin_cycle), tick);
    return system->origin_time + (Picoseconds)llround(nanoseconds_of(system->chip.config, since) *
                                                      1000 / TICKS_PER_CYCLE);
}

Tick tick_of_time(const System *system, Picoseconds time) {
    // Further off than this, ticks could overflow.
    const Picoseconds far = UINT64_C(1) << 51;
    Picoseconds since = time - min_u64(system->origin_time, time);
    return since > far
               ? NEVER
               : ticks_of(system->origin_cycle) + ticks_of_picoseconds(system->chip.config, since);
}
