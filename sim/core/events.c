// What an SM tells its log.
#include "sim/core/state.h"

static void log_for_warp(const Warp *warp, const Op *op, SmEvent event) {
    const Sm *sm = warp->subcore->sm;
    event.instruction = op ? (uint32_t)(op - warp->grid->ops) : 0;
    event.place = (uint16_t)(warp - sm->warps);
    if (event.end > event.begin)
        log_event(warp->grid->log, event);
}

void log_warp_event(const Warp *warp, const Op *op, EventKind kind, Interval cycles,
                    uint64_t value) {
    log_for_warp(warp, op, (SmEvent){cycles.first, cycles.end, value, .kind = kind});
}

void log_issue(const Warp *warp, const Op *op, Cycle now, const Record *record) {
    log_for_warp(warp, op,
                 (SmEvent){now, now + 1, record->guard, record->active, .kind = EVENT_ISSUE});
}

void log_pipe(EventLog *log, unsigned subcore, Resource resource, Tick begin, Tick end) {
    if (resource != RESOURCE_COUNT && end > begin)
        log_event(log, (SmEvent){.begin = begin >> TICK_BITS,
                                 .end = cycle_at(end),
                                 .value = resource,
                                 .place = (uint16_t)subcore,
                                 .kind = EVENT_PIPE});
}
