#include "sim/report/power_charts.h"

// Work is counted when it is booked, in lumps, so a stretch takes in several points.
enum { MOST_STEPS = 24 };

PowerSteps power_over_time(const KernelResult *result) {
    PowerSteps steps = {0};
    double resting = resting_joules(&result->energy) / result->nanoseconds * 1e9;
    const Activity *activity = result->detail ? &result->detail->activity : &(Activity){0};
    size_t count = activity->points.count;
    double before = 0;
    double begin = 0;
    for (size_t i = 0; i < count; i++) {
        const ActivityPoint *point = &activity->points.items[i];
        double end = (double)point->cycle * 1e9 / result->hertz;
        if (end <= begin || (i && i + 1 < count && i % divide_up(count, MOST_STEPS)))
            continue;
        double joules = point->chip_joules + point->dram_joules;
        ARRAY_PUSH(&steps, (Point){end, resting + (joules - before) / (end - begin) * 1e9});
        before = joules;
        begin = end;
    }
    // The rest of a sampled kernel has what is left.
    double left = total_joules(&result->energy) - resting_joules(&result->energy) - before;
    if (result->nanoseconds > begin + 1)
        ARRAY_PUSH(&steps,
                   (Point){result->nanoseconds,
                           resting + (left > 0 ? left : 0) / (result->nanoseconds - begin) * 1e9});
    return steps;
}

void chart_energy(Text *out, const Config *config, const KernelResult *result) {
    (void)config;
    const Energy *energy = &result->energy;
    if (!energy->is_known)
        return;
    Bar bars[COMPONENT_COUNT];
    size_t count = 0;
    for (Component component = 0; component < COMPONENT_COUNT; component++) {
        Bar bar = {component_name(component), energy->joules[component] / result->nanoseconds * 1e9,
                   .colour = component > COMPONENT_DRAM ? GREY : NULL};
        snprintf(bar.shown.text, sizeof bar.shown.text, "%.1f W", bar.value);
        if (energy->joules[component] >= total_joules(energy) / 200)
            bars[count++] = bar;
    }
    char *title = format_string("Power by component, for random data%s",
                                energy->is_checked ? "" : " (an estimate)");
    chart_bars(out, title, bars, count, 0);
    free(title);
}

void chart_power(Text *out, const Config *config, const KernelResult *result) {
    if (!result->energy.is_known || !result->detail || result->detail->activity.points.count < 2)
        return;
    Plot plot = {
        .title = "Power over time", .x = {.title = "Microseconds"}, .y = {"Watts", .most = 1}};
    PowerSteps steps = power_over_time(result);
    Series *drawn = plot_add(&plot, "drawn", BLUE, DRAW_LINE);
    double begin = 0;
    ARRAY_FOR_EACH(const Point, step, &steps) {
        ARRAY_PUSH(&drawn->points, (Point){begin / 1000, step->y});
        ARRAY_PUSH(&drawn->points, (Point){step->x / 1000, step->y});
        begin = step->x;
    }
    if (config->power_limit) {
        Series *limit = plot_add(&plot, "limit on the mean", GREY, DRAW_LINE);
        ARRAY_PUSH(&limit->points, (Point){0, (double)config->power_limit / WATTS(1)});
        ARRAY_PUSH(&limit->points, (Point){begin / 1000, (double)config->power_limit / WATTS(1)});
    }
    chart_plot(out, &plot);
    free(steps.items);
}
