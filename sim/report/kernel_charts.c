#include "sim/report/kernel_charts.h"

#include "sim/base/sectors.h"
#include "sim/config/peaks.h"
#include "sim/report/vocabulary.h"
#include "sim/stats/limiter.h"
#include "sim/stats/metrics.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_BARS = 10, MOST_CURVES = 4 };

const char *stall_colour(Stall stall) {
    static const char *const colours[STALL_COUNT] = {[STALL_SELECTED] = GREEN,
                                                     [STALL_NOT_SELECTED] = "#8fbf7f",
                                                     [STALL_WAIT] = "#a8a528",
                                                     [STALL_LONG_SCOREBOARD] = BLUE,
                                                     [STALL_SHORT_SCOREBOARD] = "#2aa6b3",
                                                     [STALL_MATH_PIPE_THROTTLE] = RED,
                                                     [STALL_MIO_THROTTLE] = ORANGE,
                                                     [STALL_LG_THROTTLE] = "#96664a",
                                                     [STALL_TEX_THROTTLE] = "#c49a6c",
                                                     [STALL_DISPATCH] = "#e0908b",
                                                     [STALL_BARRIER] = "#8a63b8",
                                                     [STALL_MBARRIER] = "#5b3f94",
                                                     [STALL_GMMA] = "#8f2622",
                                                     [STALL_TMA] = "#b89ddb",
                                                     [STALL_ALLOCATION] = "#6b7d2a",
                                                     [STALL_MEMBAR] = "#1d4a7a",
                                                     [STALL_BRANCH_RESOLVING] = "#d46bb0",
                                                     [STALL_NO_INSTRUCTION] = FAINT_INK,
                                                     [STALL_IMC_MISS] = GREY,
                                                     [STALL_DRAIN] = "#7fa8d6",
                                                     [STALL_SLEEPING] = "#39424d"};
    return colours[stall] ? colours[stall] : GREY;
}

static int by_value(const void *a, const void *b) {
    const Bar *first = a;
    const Bar *second = b;
    if (first->value != second->value)
        return first->value > second->value ? -1 : 1;
    return strcmp(first->name, second->name);
}

static void chart_reworded(Text *out, const KernelResult *result, const char *title, Bar *bars,
                           size_t count, double most) {
    Notes texts = {0};
    ARRAY_PUSH(&texts, reworded(result->is_amd, title));
    for (size_t i = 0; i < count; i++) {
        ARRAY_PUSH(&texts, reworded(result->is_amd, bars[i].name));
        bars[i].name = texts.items[i + 1];
    }
    chart_bars(out, texts.items[0], bars, count, most);
    notes_free(&texts);
}

// The largest few that are over a two-hundredth of `most`.
static void chart_largest(Text *out, const KernelResult *result, const char *title, Bar *bars,
                          size_t count, double most) {
    size_t shown = 0;
    qsort(bars, count, sizeof *bars, by_value);
    while (shown < count && shown < MOST_BARS && bars[shown].value > (shown ? most / 200 : 0))
        shown++;
    chart_reworded(out, result, title, bars, shown, most);
}

static const char *without_article(const char *text) {
    return starts_with(text, "the ") ? text + strlen("the ") : text;
}

static Bar resource_bar(Resource resource, Limiter limiter, double value, Label shown) {
    return (Bar){without_article(resource_what(resource)), value, shown,
                 limiter.saturated && resource == limiter.busiest ? ORANGE : NULL};
}

void chart_share_of_peak(Text *out, const Config *config, const KernelResult *result) {
    (void)config;
    Bar bars[RESOURCE_COUNT];
    Limiter limiter = find_limiter(result);
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        double busy = percent_of_elapsed(result, resource);
        bars[resource] = resource_bar(resource, limiter, busy, label_percent(busy));
    }
    if (result->timed)
        chart_largest(out, result, "Share of peak, over the whole GPU, launch included", bars,
                      RESOURCE_COUNT, 100);
}

void chart_needs(Text *out, const Config *config, const KernelResult *result) {
    (void)config;
    const Estimate *estimate = &result->estimate;
    Bar bars[RESOURCE_COUNT + 4] = {
        {"analytical time", estimate->time, label_time(estimate->time), INK},
        {"datasheet roofline", estimate->roofline, label_time(estimate->roofline), GREY},
        {"chains of dependences", estimate->latency, label_time(estimate->latency), NULL},
        {"launch", estimate->launch, label_time(estimate->launch), NULL}};
    Limiter limiter = find_estimated_limiter(result);
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        bars[resource + 4] = resource_bar(resource, limiter, estimate->needs[resource],
                                          label_time(estimate->needs[resource]));
    if (estimate->is_known)
        chart_largest(out, result, "Analytical model: what each would need by itself", bars,
                      COUNT_OF(bars), estimate->time);
}

void chart_stalls(Text *out, const Config *config, const KernelResult *result) {
    (void)config;
    const InstructionCounters *total = &result->counters.total;
    double parts[STALL_COUNT];
    LegendEntry legend[STALL_COUNT];
    char *names[STALL_COUNT];
    size_t count = 0;
    InstructionCounters left = *total;
    for (; warp_cycles_of(&left); count++) {
        Stall stall = main_stall(&left);
        parts[count] = percent(left.stalls[stall], result->counters.warp_cycles);
        if (parts[count] < 0.5)
            break;
        names[count] = format_string("%s %s", stall_name(stall), label_percent(parts[count]).text);
        legend[count] = (LegendEntry){names[count], stall_colour(stall)};
        left.stalls[stall] = 0;
    }
    if (warp_cycles_of(&left)) {
        parts[count] = percent(warp_cycles_of(&left), result->counters.warp_cycles);
        names[count] = format_string("others %s", label_percent(parts[count]).text);
        legend[count] = (LegendEntry){names[count], RULE};
        count++;
    }
    char *title = format_string("Stall stack: a %s takes %.1f cycles for each instruction",
                                result->is_amd ? "wave" : "warp",
                                ratio(result->counters.warp_cycles, total->executed));
    if (count)
        chart_stacks(out, title, legend, count, &(StackRow){"", parts, {""}}, 1);
    free(title);
    for (size_t i = 0; i < count; i++)
        free(names[i]);
}

static Bar warps_bar(const char *name, double warps, const KernelResult *result,
                     const char *colour) {
    Bar bar = {name, fmin(warps, (double)result->max_warps), .colour = colour};
    snprintf(bar.shown.text, sizeof bar.shown.text, "%s%.3g", warps > bar.value ? "over " : "",
             bar.value);
    return bar;
}

void chart_occupancy(Text *out, const Config *config, const KernelResult *result) {
    static const char *const names[LIMIT_COUNT] = {
        "allowed by block slots",   "allowed by warp slots",       "allowed by registers",
        "allowed by shared memory", "allowed by scalar registers", "allowed by barriers"};
    const Occupancy *occupancy = &result->occupancy;
    Bar bars[LIMIT_COUNT + 1];
    size_t count = 0;
    if (result->timed)
        bars[count++] = warps_bar(
            "achieved", ratio(result->counters.warp_cycles, result->counters.sm_active_cycles),
            result, BLUE);
    for (OccupancyLimit limit = 0; limit < LIMIT_COUNT; limit++) {
        if (limit == LIMIT_BARRIERS
                ? config->sm_barriers
                : limit != LIMIT_SCALAR_REGISTERS || config->sm_scalar_registers)
            bars[count++] = warps_bar(
                names[limit], (double)(occupancy->allowed_by[limit] * occupancy->warps_per_block),
                result, limit == occupancy->limiter ? ORANGE : PALE_BLUE);
    }
    char *title = format_string("Occupancy: warps in an SM, of %" PRIu64 "; limited by %s",
                                result->max_warps, occupancy_limit_name(occupancy->limiter));
    chart_reworded(out, result, title, bars, count, (double)result->max_warps);
    free(title);
}

void plot_roofs(Plot *plot, const Config *config, const Bar *rates, size_t count) {
    double bandwidth = (double)config->dram_bandwidth / 1e12;
    plot->x = (Axis){"Operations for each byte", true, .least = 0.1, .most = 10000};
    plot->y = (Axis){.title = "TFLOP/s", .logarithmic = true};
    for (size_t i = 0; i < count; i++) {
        double rate = rates[i].value;
        if (rate <= 0)
            continue;
        Series *roof = plot_add(plot, rates[i].name, rates[i].colour, DRAW_LINE);
        ARRAY_PUSH(&roof->points, (Point){fmin(plot->x.least, rate / bandwidth),
                                          fmin(plot->x.least * bandwidth, rate)});
        ARRAY_PUSH(&roof->points, (Point){rate / bandwidth, rate});
        ARRAY_PUSH(&roof->points, (Point){fmax(plot->x.most, rate / bandwidth), rate});
    }
}

void chart_roofline(Text *out, const Config *config, const KernelResult *result) {
    const Counters *counters = &result->counters;
    double operations = result->timed ? floating_operations(counters) : result->estimate.operations;
    if (!is_given_a_time(result) || result->is_excerpt || operations <= 0)
        return;
    const Bar roofs[] = {{result->is_amd ? "matrix FP16" : "tensor FP16",
                          tensor_peak(config, MMA_FP16) / 1e12, .colour = GREY},
                         {"FP64", lane_peak(config, MMA_FP64) / 1e12, .colour = PALE_BLUE},
                         {"FP32", lane_peak(config, MMA_FP32) / 1e12, .colour = INK}};
    const Bar levels[] = {
        {"this kernel, by L2 bytes",
         (double)(counters->sectors_to_sms + counters->sectors_from_sms) * SECTOR_BYTES,
         .colour = GREEN},
        {"by DRAM bytes",
         result->timed
             ? (double)(counters->dram_sectors_read + counters->dram_sectors_written) * SECTOR_BYTES
             : result->estimate.dram_bytes,
         .colour = ORANGE}};
    double rate = operations / result->nanoseconds / 1000;
    char *title = format_string("Roofline: %.3g TFLOP/s", rate);
    Plot plot = {.title = title};
    plot_roofs(&plot, config, roofs, COUNT_OF(roofs));
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (levels[i].value <= 0)
            continue;
        Series *mark = plot_add(&plot, levels[i].name, levels[i].colour, DRAW_MARKS);
        ARRAY_PUSH(&mark->points, (Point){operations / levels[i].value, rate});
    }
    chart_plot(out, &plot);
    free(title);
}

// RESOURCE_COUNT stands for the warp slots.
static void plot_activity(Plot *plot, const KernelResult *result, Resource resource,
                          const char *colour) {
    bool of_warps = resource == RESOURCE_COUNT;
    const char *resident = result->is_amd ? "resident waves" : "resident warps";
    Series *series =
        plot_add(plot, of_warps ? resident : limiter_word(result->is_amd, resource_name(resource)),
                 colour, DRAW_LINE);
    double capacity =
        of_warps
            ? (double)(result->max_warps * result->sm_count)
            : (double)(result->instances[resource] * (is_in_sm(resource) ? result->sm_count : 1)) *
                  TICKS_PER_CYCLE;
    double microseconds = result->nanoseconds / (double)result->cycles / 1000;
    double last_total = 0;
    double last_cycle = 0;
    ARRAY_FOR_EACH(const ActivityPoint, point, &result->detail->activity.points) {
        double total = (double)(of_warps ? point->warp_cycles : point->busy[resource]);
        double length = (double)point->cycle - last_cycle;
        // Work is counted when it is booked, so what is over the peak belongs to the next stretch.
        // The first stretch is the launch.
        double done = last_cycle == 0 ? 0 : fmin(fmax(total - last_total, 0), length * capacity);
        if (length <= 0)
            continue;
        if (last_cycle == 0)
            ARRAY_PUSH(&series->points, (Point){0, 0});
        double middle = last_cycle == 0 ? length : last_cycle + length / 2;
        ARRAY_PUSH(&series->points, (Point){middle * microseconds, 100 * done / length / capacity});
        last_total += done;
        last_cycle = (double)point->cycle;
    }
}

void chart_activity(Text *out, const Config *config, const KernelResult *result) {
    (void)config;
    if (!result->detail || result->detail->activity.points.count < 2)
        return;
    Plot plot = {.title = result->sampling.was_tried && result->sampling.share < 1
                              ? "Activity over the time that was simulated"
                              : "Activity over time",
                 .x = {.title = "Microseconds"},
                 .y = {"Percent of peak", .most = 100}};
    plot_activity(&plot, result, RESOURCE_COUNT, GREY);
    uint64_t taken = 0;
    for (size_t i = 0; i < MOST_CURVES; i++) {
        Resource busiest = RESOURCE_COUNT;
        double most = 0;
        for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
            double busy = taken & bit(resource) ? 0 : percent_of_elapsed(result, resource);
            busiest = busy > most ? resource : busiest;
            most = fmax(most, busy);
        }
        if (busiest != RESOURCE_COUNT)
            plot_activity(&plot, result, busiest, series_colour(i));
        taken |= bit(busiest);
    }
    chart_plot(out, &plot);
}

void chart_active_lanes(Text *out, const Config *config, const KernelResult *result) {
    (void)config;
    if (!result->timed || result->is_excerpt)
        return;
    const Counters *counters = &result->counters;
    char *title =
        format_string("Divergence: %.1f of %" PRIu64 " lanes are active, on average",
                      ratio(counters->total.active_lanes, counters->total.executed), result->lanes);
    Plot plot = {.title = title,
                 .x = {"Active lanes", .least = -0.5, .most = (double)result->lanes + 0.5},
                 .y = {"Percent of instructions", .most = 1}};
    Series *columns = plot_add(&plot, NULL, BLUE, DRAW_COLUMNS);
    uint64_t all = 0;
    for (uint64_t lanes = 0; lanes <= result->lanes; lanes++)
        all += counters->active_histogram[lanes];
    for (uint64_t lanes = 0; lanes <= result->lanes; lanes++)
        ARRAY_PUSH(&columns->points,
                   (Point){(double)lanes, percent(counters->active_histogram[lanes], all)});
    chart_plot(out, &plot);
    free(title);
}
