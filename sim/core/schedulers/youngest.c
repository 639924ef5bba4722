// Stays on one warp while it can, then takes the youngest that is ready. Huerta et al. (MICRO 2025)
// found this in NVIDIA's Ampere.
#include "sim/core/scheduler.h"

static unsigned pick(SchedulerView *view, WarpMask ready) {
    if (can_stay_on_last(view, ready))
        return view->last;
    WarpMask others = without_last(view, ready);
    unsigned youngest = lowest_bit(others);
    FOR_EACH_BIT(position, others & (others - 1))
        youngest = view->births[position] > view->births[youngest] ? (unsigned)position : youngest;
    return youngest;
}

const SchedulerPolicy youngest_scheduler = {pick};
