#include "sim/gpu/observer.h"

#include <string.h>

enum { FIRST_INTERVAL = 32, MOST_POINTS = 96 };

void observer_init(Observer *observer, Observing wanted) {
    *observer = (Observer){.wanted = wanted, .keeps_events = wanted.most_events != 0};
}

void observer_free(Observer *observer) {
    detail_free(&observer->detail);
}

void observer_clear(Observer *observer) {
    Detail *detail = &observer->detail;
    detail->warps.count = detail->instructions.count = 0;
    detail->events.count = detail->activity.points.count = 0;
    detail->activity.interval = FIRST_INTERVAL;
    detail->events_were_cut = false;
}

EventLog *observer_begin(Observer *observer, const Config *config, Cycle start) {
    const Observing *wanted = &observer->wanted;
    uint64_t end = min_u64(wanted->sms.end, config->sm_count);
    observer->start = start;
    observer->detail.events_were_cut = observer->keeps_events && !wanted->most_events;
    observer->logs = wanted->most_events ? NEW_ARRAY(EventLog, config->sm_count) : NULL;
    for (uint64_t sm = wanted->sms.first; observer->logs && sm < end; sm++)
        observer->logs[sm] =
            (EventLog){.cycles = {start + wanted->cycles.first, start + wanted->cycles.end},
                       .room = divide_up(wanted->most_events, end - wanted->sms.first)};
    return observer->logs;
}

static void add_point(Observer *observer, const Chip *chip, Cycle now, bool is_summed) {
    const Program *program = &chip->kernel.program;
    size_t count = program->launch->code.count;
    Counters counters;
    uint64_t *executed = NEW_ARRAY(uint64_t, count + 1);
    chip_count(chip, &counters);
    if (!is_summed)
        chip_count_executions(chip, executed);
    for (size_t i = 0; i < count; i++)
        count_pipe_time(&counters, &program->ops[i],
                        is_summed ? program->counters[i].executed : executed[i]);
    free(executed);
    ActivityPoint point = {.cycle = now - observer->start, .warp_cycles = counters.warp_cycles};
    memcpy(point.busy, counters.busy, sizeof point.busy);
    ARRAY_PUSH(&observer->detail.activity.points, point);
}

void observer_look(Observer *observer, const Chip *chip) {
    Activity *activity = &observer->detail.activity;
    size_t count = activity->points.count;
    Cycle last = count ? activity->points.items[count - 1].cycle : 0;
    if (!observer->wanted.listing || chip->sm_time - observer->start < last + activity->interval)
        return;
    if (count == MOST_POINTS) {
        activity->points.count /= 2;
        for (size_t i = 0; i < activity->points.count; i++)
            activity->points.items[i] = activity->points.items[2 * i];
        activity->interval = 2 * (last - activity->points.items->cycle) / MOST_POINTS;
    }
    add_point(observer, chip, chip->sm_time, false);
}

static void gather_events(Observer *observer, uint64_t sms) {
    Detail *detail = &observer->detail;
    for (uint64_t sm = 0; sm < sms; sm++) {
        ARRAY_FOR_EACH(SmEvent, event, &observer->logs[sm].events) {
            event->sm = (uint16_t)sm;
            event->begin -= min_u64(observer->start, event->begin);
            event->end -= observer->start;
            ARRAY_PUSH(&detail->events, *event);
        }
        detail->events_were_cut |= observer->logs[sm].is_full;
        free(observer->logs[sm].events.items);
    }
    observer->wanted.most_events -= min_u64(observer->wanted.most_events, detail->events.count);
    free(observer->logs);
    observer->logs = NULL;
}

void observer_end(Observer *observer, const Chip *chip, Cycle end) {
    Activity *activity = &observer->detail.activity;
    if (observer->logs)
        gather_events(observer, chip->config->sm_count);
    if (!observer->wanted.listing || !end)
        return;
    // The SMs' last turn may have run on past the end.
    while (activity->points.count &&
           observer->start + activity->points.items[activity->points.count - 1].cycle >= end)
        activity->points.count--;
    add_point(observer, chip, end, true);
}
