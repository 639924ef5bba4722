// Loose round robin: takes the warps in turn, passing over those that are not ready.
#include "sim/core/scheduler.h"

static unsigned pick(SchedulerView *view, WarpMask ready) {
    return next_in_turn(view, ready);
}

const SchedulerPolicy lrr_scheduler = {pick};
