// A sweep's bars, curves and heat maps, for its page and as files.
#include "sim/study/pass.h"

#include "sim/base/files.h"
#include "sim/report/chart/charts.h"
#include "sim/report/html/page.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { MOST_CURVES = 12, POINTS_WITH_BARS = 5, WORKLOADS_IN_CHART = 8 };

typedef struct {
    const Pass *pass;
    size_t baseline;
    const char *gpu;
    Text *page;
    NameTable names; // of files
    Error *error;
} Figures;

static void keep_figure(Figures *figures, Text *chart, const char *first, const char *second) {
    char *name =
        format_string("%s-%s%s%s", base_name(figures->gpu), first, *second ? "-" : "", second);
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) || strchr("._", *at) ? *at : (char)'-';
    char *path = NULL;
    for (unsigned copy = 1; !path || name_table_has(&figures->names, path); copy++) {
        free(path);
        path = format_string("%s/figures/%s%s%.0u.svg", figures->pass->study->folder, name,
                             copy > 1 ? "-" : "", copy > 1 ? copy : 0);
    }
    name_table_add(&figures->names, path);
    if (chart->count)
        publish_text(text_string(chart), path, figures->error);
    else
        remove(path);
    add_figure(figures->page, chart);
    free(path);
    free(name);
}

// Free its names.
static Axis axis_of(const Dimension *dimension, const char ***names) {
    *names = NEW_ARRAY(const char *, dimension->choices.count);
    for (size_t i = 0; i < dimension->choices.count; i++)
        (*names)[i] = dimension->choices.items[i].name;
    return (Axis){
        .title = dimension->name, .names = *names, .name_count = dimension->choices.count};
}

// A line would suggest values between two GPUs or two policies.
static bool has_scale(const Dimension *dimension) {
    bool has_numbers = strcmp(dimension->name, "gpu") != 0 &&
                       strcmp(dimension->name, "point") != 0 &&
                       strcmp(dimension->name, "gpu.arch") != 0;
    for (KeyId key = 0; key < CONFIG_KEY_COUNT; key++)
        has_numbers &= strcmp(config_keys[key].name, dimension->name) != 0 ||
                       config_keys[key].type.kind < VALUE_FLAG;
    ARRAY_FOR_EACH(const Choice, choice, &dimension->choices)
        has_numbers &= isdigit((unsigned char)*choice->name) || *choice->name == '.';
    return has_numbers;
}

static void add_speedup(Series *series, const Pass *pass, size_t point, size_t workload) {
    Point at = {(double)series->points.count, speedup_on(pass, point, workload)};
    ARRAY_PUSH(&series->points, at);
    if (pass->study->seeds > 1)
        ARRAY_PUSH(&series->spreads, spread_of_speedups(pass, point, workload));
}

// It always shows the baseline, and columns rise from zero.
static Axis axis_of_ratios(const char *title, const Dimension *dimension) {
    return (Axis){title, .least = has_scale(dimension) ? 0.95 : 0, .most = 1.05};
}

static void draw_curves(Figures *figures, size_t index) {
    const Study *study = figures->pass->study;
    const Dimension *dimension = &study->dimensions.items[index];
    size_t count = study->workloads.count;
    const char **names = NULL;
    char *title = index ? format_string("Speed-up with %s, on %s", dimension->name, figures->gpu)
                        : copy_string("Speed-up of each GPU");
    Plot plot = {title,
                 axis_of(dimension, &names),
                 axis_of_ratios("Speed-up over the baseline", dimension),
                 {0}};
    for (size_t workload = 0; workload < count + (count > 1); workload++) {
        bool is_named = count <= MOST_CURVES;
        Series *series =
            workload == count
                ? plot_add(&plot, "geometric mean", INK, DRAW_BOLD_LINE)
                : plot_add(&plot,
                           is_named ? base_name(study->workloads.items[workload].name) : NULL,
                           is_named ? series_colour(workload) : PALE_BLUE, DRAW_MARKED_LINE);
        series->drawing = has_scale(dimension) ? series->drawing : DRAW_COLUMNS;
        for (size_t choice = 0; choice < dimension->choices.count; choice++)
            add_speedup(series, figures->pass, point_with(study, figures->baseline, index, choice),
                        workload == count ? EVERY_WORKLOAD : workload);
    }
    Text chart = {0};
    chart_plot(&chart, &plot);
    keep_figure(figures, &chart, dimension->name, "");
    free(names);
    free(title);
}

static void draw_costs(Figures *figures, size_t index) {
    static const char *const measures[] = {"time", "energy", "energy-delay"};
    const Pass *pass = figures->pass;
    const Dimension *dimension = &pass->study->dimensions.items[index];
    if (isnan(relative_cost(pass, figures->baseline, EVERY_WORKLOAD, COST_IN_ENERGY)))
        return;
    const char **names = NULL;
    char *title = index ? format_string("Energy with %s, on %s", dimension->name, figures->gpu)
                        : copy_string("Energy of each GPU");
    Plot plot = {title,
                 axis_of(dimension, &names),
                 axis_of_ratios("Relative to the baseline", dimension),
                 {0}};
    for (Measure measure = 0; measure < COUNT_OF(measures); measure++) {
        Series *series = plot_add(&plot, measures[measure], series_colour(measure),
                                  has_scale(dimension) ? DRAW_MARKED_LINE : DRAW_COLUMNS);
        for (size_t choice = 0; choice < dimension->choices.count; choice++) {
            size_t point = point_with(pass->study, figures->baseline, index, choice);
            ARRAY_PUSH(
                &series->points,
                (Point){(double)choice, relative_cost(pass, point, EVERY_WORKLOAD, measure)});
        }
    }
    Text chart = {0};
    chart_plot(&chart, &plot);
    keep_figure(figures, &chart, dimension->name, "energy");
    free(names);
    free(title);
}

static void draw_heat(Figures *figures, size_t across, size_t up) {
    const Study *study = figures->pass->study;
    const char **names[2];
    Axis columns = axis_of(&study->dimensions.items[across], &names[0]);
    Axis rows = axis_of(&study->dimensions.items[up], &names[1]);
    double *values = NEW_ARRAY(double, rows.name_count *columns.name_count);
    for (size_t i = 0; i < rows.name_count * columns.name_count; i++)
        values[i] = mean_speedup(
            figures->pass,
            point_with(study, point_with(study, figures->baseline, up, i / columns.name_count),
                       across, i % columns.name_count));
    char *title =
        format_string("Mean speed-up over %s", study->points.items[figures->baseline].base->name);
    Text chart = {0};
    chart_heat(&chart, title, columns, rows, values);
    keep_figure(figures, &chart, columns.title, rows.title);
    free(title);
    free(values);
    free(names[0]);
    free(names[1]);
}

// A GPU is a dimension of the figures only if all share one baseline.
static bool is_drawn(const Study *study, size_t dimension) {
    return study->dimensions.items[dimension].choices.count > 1 &&
           (dimension || study->dimensions.items->baseline != NO_CHOICE);
}

// Some workloads from `first` on, and after the last of all their mean.
static void draw_bars(Figures *figures, const Pass *pass, const size_t *points, size_t count,
                      size_t first) {
    const Study *study = pass->study;
    const char *names[WORKLOADS_IN_CHART + 1];
    size_t shown = min_u64(study->workloads.count - first, WORKLOADS_IN_CHART);
    bool has_mean = first + shown == study->workloads.count;
    for (size_t i = 0; i < shown; i++)
        names[i] = base_name(study->workloads.items[first + i].name);
    names[shown] = "geometric mean";
    char *title =
        format_string("Speed-up of the fastest points, in the mode %s", mode_name(pass->mode));
    Plot plot = {.title = title,
                 .x = {"", .names = names, .name_count = shown + has_mean},
                 .y = {"Speed-up over the baseline", .most = 1.05}};
    for (size_t i = 0; i < count; i++) {
        Series *series =
            plot_add(&plot, study->points.items[points[i]].name, series_colour(i), DRAW_COLUMNS);
        for (size_t group = 0; group < plot.x.name_count; group++)
            add_speedup(series, pass, points[i], group < shown ? first + group : EVERY_WORKLOAD);
    }
    Series *even = plot_add(&plot, "baseline", INK, DRAW_LINE);
    ARRAY_PUSH(&even->points, (Point){-0.5, 1});
    ARRAY_PUSH(&even->points, (Point){(double)plot.x.name_count - 0.5, 1});
    Text chart = {0};
    chart_plot(&chart, &plot);
    keep_figure(figures, &chart, "workloads", "");
    free(title);
}

static void draw_fastest(Figures *figures, const Pass *pass) {
    size_t count = 0;
    size_t kept = 0;
    size_t *points = fastest_first(pass, &count);
    for (size_t i = 0; i < count && kept < POINTS_WITH_BARS; i++) {
        if (pass->study->points.items[points[i]].baseline == figures->baseline &&
            points[i] != figures->baseline && !isnan(mean_speedup(pass, points[i])))
            points[kept++] = points[i];
    }
    for (size_t first = 0; kept && first < pass->study->workloads.count;
         first += WORKLOADS_IN_CHART)
        draw_bars(figures, pass, points, kept, first);
    free(points);
}

static void draw_around(Figures *figures, const Pass *last, size_t baseline) {
    const Study *study = figures->pass->study;
    figures->baseline = baseline;
    figures->gpu = study->points.items[baseline].base->name;
    add_element(figures->page, "h3", "%s", figures->gpu);
    add_element(
        figures->page, "p class=\"about\"",
        "What a figure does not vary is as in the baseline, %s. Times are those of the mode %s.",
        study->points.items[baseline].name, mode_name(figures->pass->mode));
    if (study->seeds > 1)
        add_element(
            figures->page, "p class=\"about\"",
            "A speed-up is the geometric mean over %s seeds, and its whisker is their range.",
            label_count(study->seeds).text);
    text_add(figures->page, "<div class=\"grid\">");
    draw_fastest(figures, last);
    for (size_t i = 0; i < study->dimensions.count; i++) {
        if (is_drawn(study, i))
            draw_curves(figures, i);
    }
    for (size_t i = 0; i < study->dimensions.count; i++) {
        for (size_t j = i + 1; j < study->dimensions.count; j++) {
            if (is_drawn(study, i) && is_drawn(study, j))
                draw_heat(figures, i, j);
        }
    }
    for (size_t i = 0; i < study->dimensions.count; i++) {
        if (is_drawn(study, i))
            draw_costs(figures, i);
    }
    text_add(figures->page, "</div>\n");
}

void add_study_figures(Text *page, const Pass *drawn, const Pass *last, Error *error) {
    Figures figures = {.pass = drawn, .page = page, .error = error};
    for (size_t i = 0; i < drawn->study->points.count; i++) {
        if (drawn->study->points.items[i].baseline == i)
            draw_around(&figures, last, i);
    }
    name_table_free(&figures.names);
}
