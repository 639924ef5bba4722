// When each of a sub-core's warps will be ready. Nearly all are within a few cycles, and those are
// kept on a timing wheel, so that waking them takes no search.
#pragma once

#include "sim/base/clock.h"
#include "sim/core/scheduler.h"

enum { WHEEL_CYCLES = 32 };

typedef struct {
    Cycle next_soon, next_late; // NEVER if there is none
    uint32_t spokes_used;       // a bit for each entry of the wheel that is not empty
    WarpMask late;              // the warps that are not on the wheel
    WarpMask wheel[WHEEL_CYCLES];
    Cycle late_times[MAX_SUBCORE_WARPS];
} Alarms;

static inline Cycle alarms_next(const Alarms *alarms) {
    return min_u64(alarms->next_soon, alarms->next_late);
}

// `now` never goes back from one call to the next.
static inline void alarms_set(Alarms *alarms, unsigned position, Cycle time, Cycle now) {
    if (time >= now && time - min_u64(alarms->next_soon, now) < WHEEL_CYCLES) {
        alarms->wheel[time % WHEEL_CYCLES] |= bit(position);
        alarms->spokes_used |= (uint32_t)bit(time % WHEEL_CYCLES);
        alarms->next_soon = min_u64(alarms->next_soon, time);
    } else {
        alarms->late |= bit(position);
        alarms->late_times[position] = time;
        alarms->next_late = min_u64(alarms->next_late, time);
    }
}

static inline WarpMask alarms_take_late(Alarms *alarms, Cycle now) {
    WarpMask woken = 0;
    Cycle next = NEVER;
    FOR_EACH_BIT(position, alarms->late) {
        Cycle time = alarms->late_times[position];
        woken |= (WarpMask)(time <= now) << position;
        next = min_u64(next, time | -(Cycle)(time <= now));
    }
    alarms->late &= ~woken;
    alarms->next_late = next;
    return woken;
}

// Takes off the warps that are ready by `now`.
static inline WarpMask alarms_take(Alarms *alarms, Cycle now) {
    WarpMask woken = alarms->next_late <= now ? alarms_take_late(alarms, now) : 0;
    while (alarms->next_soon <= now) {
        unsigned spoke = alarms->next_soon % WHEEL_CYCLES;
        woken |= alarms->wheel[spoke];
        alarms->wheel[spoke] = 0;
        uint64_t used = alarms->spokes_used &= ~(uint32_t)bit(spoke);
        uint64_t ahead = (used << WHEEL_CYCLES | used) >> spoke | bit(WHEEL_CYCLES);
        alarms->next_soon = (alarms->next_soon + lowest_bit(ahead)) | -(Cycle)!used;
    }
    return woken;
}
