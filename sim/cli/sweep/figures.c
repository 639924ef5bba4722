// A sweep's curves and heat maps, as a page and as files. Each goes through a baseline.
#include "sim/cli/sweep/pass.h"

#include "sim/base/files.h"
#include "sim/report/chart/charts.h"
#include "sim/report/html/page.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { MOST_CURVES = 12, MOST_COLUMNS = 8, MOST_ROWS = 2000 };

typedef struct {
    const Pass *pass;
    size_t baseline;
    const char *gpu;
    Text page;
    Error *error;
} Figures;

static void keep_figure(Figures *figures, Text *chart, const char *first, const char *second) {
    char *name =
        format_string("%s-%s%s%s", base_name(figures->gpu), first, *second ? "-" : "", second);
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) || strchr("._", *at) ? *at : (char)'-';
    char *path = format_string("%s/figures/%s.svg", figures->pass->study->folder, name);
    publish_text(text_string(chart), path, figures->error);
    add_figure(&figures->page, chart);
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

static void draw_curves(Figures *figures, size_t index) {
    const Study *study = figures->pass->study;
    const Dimension *dimension = &study->dimensions.items[index];
    size_t count = study->workloads.count;
    const char **names = NULL;
    char *title = index ? format_string("Speed-up with %s, on %s", dimension->name, figures->gpu)
                        : copy_string("Speed-up of each GPU");
    Plot plot = {title,
                 axis_of(dimension, &names),
                 {"Speed-up over the baseline", .least = 0.95, .most = 1.05},
                 {0}};
    for (size_t workload = 0; workload < count + (count > 1); workload++) {
        bool is_named = count <= MOST_CURVES;
        Series *series =
            workload == count
                ? plot_add(&plot, "geometric mean", INK, DRAW_BOLD_LINE)
                : plot_add(&plot,
                           is_named ? base_name(study->workloads.items[workload].name) : NULL,
                           is_named ? series_colour(workload) : PALE_BLUE, DRAW_MARKED_LINE);
        for (size_t choice = 0; choice < dimension->choices.count; choice++) {
            size_t point = point_with(study, figures->baseline, index, choice);
            ARRAY_PUSH(&series->points,
                       (Point){(double)choice, workload == count
                                                   ? mean_speedup(figures->pass, point)
                                                   : speedup_on(figures->pass, point, workload)});
        }
    }
    Text chart = {0};
    chart_plot(&chart, &plot);
    keep_figure(figures, &chart, dimension->name, "");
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

static void draw_around(Figures *figures, size_t baseline) {
    const Study *study = figures->pass->study;
    figures->baseline = baseline;
    figures->gpu = study->points.items[baseline].base->name;
    add_element(&figures->page, "h2", "%s", figures->gpu);
    add_element(
        &figures->page, "p class=\"about\"",
        "What a figure does not vary is as in the baseline, %s. Times are those of the mode %s.",
        study->points.items[baseline].name, mode_name(figures->pass->mode));
    text_add(&figures->page, "<div class=\"grid\">");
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
    text_add(&figures->page, "</div>\n");
}

static void add_table(Text *page, const Pass *pass) {
    const Study *study = pass->study;
    size_t columns = min_u64(study->workloads.count, MOST_COLUMNS);
    size_t rows = 0;
    add_element(page, "h3", "Points, in the mode %s; results.csv has every kernel",
                mode_name(pass->mode));
    text_add(page, "<div class=\"table\"><table><tr><th class=\"left\">Point<th>Speed-up");
    for (size_t workload = 0; workload < columns; workload++)
        add_element(page, "th", "%s", base_name(study->workloads.items[workload].name));
    for (size_t i = 0; i < study->points.count && rows < MOST_ROWS; i++) {
        const StudyPoint *point = &study->points.items[i];
        double speedup = mean_speedup(pass, i);
        if (!point->failure && !task_at(pass, i, 0))
            continue;
        rows++;
        text_add(page, "\n<tr>");
        add_element(page, "td class=\"left\"", "%s", point->name);
        add_element(page, "td", isnan(speedup) ? "-" : "%.3f", speedup);
        for (size_t workload = 0; workload < columns; workload++) {
            const Task *task = task_at(pass, i, workload);
            if (task && task->is_done)
                add_element(page, "td", "%s, %s", label_time(task->nanoseconds).text,
                            task->limiter);
            else
                add_element(page, "td class=\"bad\"", "failed");
        }
    }
    text_add(page, "</table></div></main>\n");
}

void write_study_page(const Pass *drawn, const Pass *last, const char *also, Error *error) {
    const Study *study = drawn->study;
    Figures figures = {.pass = drawn, .error = error};
    char *about = format_string("%zu point%s and %zu workload%s", study->points.count,
                                plural(study->points.count), study->workloads.count,
                                plural(study->workloads.count));
    char *path = format_string("%s/report.html", study->folder);
    page_begin(&figures.page, base_name(study->path), about);
    for (size_t i = 0; i < study->points.count; i++) {
        if (study->points.items[i].baseline == i)
            draw_around(&figures, i);
    }
    add_table(&figures.page, last);
    page_end(&figures.page);
    if (publish_text(figures.page.items, path, error) && also)
        publish_text(figures.page.items, also, error);
    text_free(&figures.page);
    free(path);
    free(about);
}
