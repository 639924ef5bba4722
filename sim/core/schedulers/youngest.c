// Stays on one warp while it can, then takes the youngest that is ready. Huerta et al. (MICRO 2025)
// found this in NVIDIA's Ampere.
#include "sim/core/scheduler.h"

static unsigned pick(SchedulerView *view, WarpMask ready) {
    return can_stay_on_last(view, ready) ? view->last
                                         : youngest_of(view, without_last(view, ready));
}

const SchedulerPolicy youngest_scheduler = {pick};
