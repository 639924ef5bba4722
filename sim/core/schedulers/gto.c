// Greedy then oldest: stays on one warp while it can, then takes the oldest that is ready.
#include "sim/core/scheduler.h"

static unsigned pick(SchedulerView *view, WarpMask ready) {
    return can_stay_on_last(view, ready) ? view->last : oldest_of(view, without_last(view, ready));
}

const SchedulerPolicy gto_scheduler = {pick};
