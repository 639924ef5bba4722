// What an SM tells its log.
#include "sim/core/state.h"

void log_warp_event(const Warp *warp, const Op *op, EventKind kind, Interval cycles,
                    uint64_t value) {
    const Sm *sm = warp->subcore->sm;
    if (cycles.end > cycles.first)
        log_event(sm->log,
                  (SmEvent){.begin = cycles.first,
                            .end = cycles.end,
                            .value = value,
                            .instruction = op ? (uint32_t)(op - sm->kernel->program.ops) : 0,
                            .place = (uint16_t)(warp - sm->warps),
                            .kind = kind});
}

void log_pipe(const Sm *sm, unsigned subcore, Resource resource, Tick begin, Tick end) {
    if (resource != RESOURCE_COUNT && end > begin)
        log_event(sm->log, (SmEvent){.begin = begin >> TICK_BITS,
                                     .end = cycle_at(end),
                                     .value = resource,
                                     .place = (uint16_t)subcore,
                                     .kind = EVENT_PIPE});
}
