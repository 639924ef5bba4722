#include "sim/system/observer.h"

#include "sim/system/governor.h"

#include <string.h>

enum { FIRST_INTERVAL = 32, MOST_POINTS = 96 };

void observer_free(Observer *observer) {
    for (uint64_t sm = 0; sm < observer->log_count; sm++)
        free(observer->logs[sm].events.items);
    free(observer->logs);
    detail_free(&observer->detail);
}

EventLog *observer_begin(Observer *observer, Observing wanted, uint64_t *events_left,
                         const Config *config, Cycle start) {
    uint64_t end = min_u64(wanted.sms.end, config->sm_count);
    *observer = (Observer){.keeps_activity = wanted.listing || *events_left,
                           .log_count = *events_left ? config->sm_count : 0,
                           .start = start,
                           .detail = {.activity.interval = FIRST_INTERVAL,
                                      .events_were_cut = wanted.most_events && !*events_left}};
    observer->events_left = events_left;
    observer->logs = observer->log_count ? NEW_ARRAY(EventLog, observer->log_count) : NULL;
    for (uint64_t sm = wanted.sms.first; observer->logs && sm < end; sm++)
        observer->logs[sm] =
            (EventLog){.cycles = {start + wanted.cycles.first, start + wanted.cycles.end},
                       .room = divide_up(*events_left, end - wanted.sms.first)};
    return observer->logs;
}

static void add_point(Observer *observer, const Chip *chip, const Grid *grid, Cycle now,
                      bool is_summed) {
    const Program *program = grid->kernel.programs;
    size_t count = program->count;
    Counters counters;
    uint64_t *executed = NEW_ARRAY(uint64_t, count + 1);
    chip_count(chip, grid, &counters);
    if (!is_summed)
        chip_count_executions(chip, grid, executed);
    for (size_t i = 0; i < count; i++)
        count_pipe_time(&counters, &program->ops[i],
                        is_summed ? program->counters[i].executed : executed[i]);
    free(executed);
    Actions actions = actions_of_grid(chip, grid, chip->sm_time, is_summed);
    Switching switching = price_actions(chip->config, &actions);
    ActivityPoint point = {.cycle = now - observer->start,
                           .warp_cycles = counters.warp_cycles,
                           .chip_joules = switching.chip,
                           .dram_joules = switching.dram};
    memcpy(point.busy, counters.busy, sizeof point.busy);
    ARRAY_PUSH(&observer->detail.activity.points, point);
}

void observer_look(Observer *observer, const Chip *chip, const Grid *grid) {
    Activity *activity = &observer->detail.activity;
    size_t count = activity->points.count;
    Cycle last = count ? activity->points.items[count - 1].cycle : 0;
    if (!observer->keeps_activity || chip->sm_time < observer->start + last + activity->interval)
        return;
    if (count == MOST_POINTS) {
        activity->points.count /= 2;
        for (size_t i = 0; i < activity->points.count; i++)
            activity->points.items[i] = activity->points.items[2 * i];
        activity->interval = 2 * (last - activity->points.items->cycle) / MOST_POINTS;
    }
    add_point(observer, chip, grid, chip->sm_time, false);
}

static void gather_events(Observer *observer) {
    Detail *detail = &observer->detail;
    for (uint64_t sm = 0; sm < observer->log_count; sm++) {
        ARRAY_FOR_EACH(SmEvent, event, &observer->logs[sm].events) {
            event->sm = (uint16_t)sm;
            event->begin -= min_u64(observer->start, event->begin);
            event->end -= observer->start;
            ARRAY_PUSH(&detail->events, *event);
        }
        detail->events_were_cut |= observer->logs[sm].is_full;
    }
    *observer->events_left -= min_u64(*observer->events_left, detail->events.count);
}

void observer_end(Observer *observer, const Chip *chip, const Grid *grid, Cycle end) {
    Activity *activity = &observer->detail.activity;
    gather_events(observer);
    if (!observer->keeps_activity || !end)
        return;
    // The SMs' last window may have run on past the end.
    while (activity->points.count &&
           observer->start + activity->points.items[activity->points.count - 1].cycle >= end)
        activity->points.count--;
    add_point(observer, chip, grid, end, true);
}
