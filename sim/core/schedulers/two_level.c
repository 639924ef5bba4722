// Round robin within a small active set. A warp leaves the set when it waits for memory or at a
// barrier, and the oldest ready warp outside takes its place (after Gebhart et al., ISCA 2011).
#include "sim/core/scheduler.h"

static unsigned pick(SchedulerView *view, WarpMask ready) {
    WarpMask active = view->memory & view->running;
    while (count_bits(active) < view->active_limit && (ready & ~active))
        active |= bit(oldest_of(view, ready & ~active));
    view->memory = active;
    return ready & active ? next_in_turn(view, ready & active) : NO_WARP;
}

const SchedulerPolicy two_level_scheduler = {pick};
