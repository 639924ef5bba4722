// Always the oldest that is ready. Where a cycle issues several instructions, there is no one last
// warp to stay on.
#include "sim/core/scheduler.h"

static unsigned pick(SchedulerView *view, WarpMask ready) {
    return oldest_of(view, ready);
}

const SchedulerPolicy oldest_scheduler = {pick};
