#include "sim/report/chart/charts.h"

#include <math.h>

enum { PLOT_LEFT = 68, PLOT_HEIGHT = 200, BELOW_PLOT = 46, MOST_TICKS = 6 };

// An axis with its ends chosen. On a logarithmic one they are exponents.
typedef struct {
    const Axis *axis;
    double least, most, step;
    double from, to; // on the page
} Scale;

static double along(const Axis *axis, double value) {
    return axis->logarithmic ? log10(value) : value;
}

static bool can_draw(const Plot *plot, Point point) {
    return isfinite(along(&plot->x, point.x)) && isfinite(along(&plot->y, point.y));
}

static double round_step(double span) {
    double power = pow(10, floor(log10(span / MOST_TICKS)));
    double needed = span / MOST_TICKS / power;
    return power * (needed <= 1 ? 1 : needed <= 2 ? 2 : needed <= 5 ? 5 : 10);
}

static Scale scale_of(const Plot *plot, bool is_x, double from, double to) {
    const Axis *axis = is_x ? &plot->x : &plot->y;
    if (axis->names)
        return (Scale){axis, -0.5, (double)axis->name_count - 0.5, 1, from, to};
    bool has_ends = axis->least != axis->most;
    double least = has_ends ? along(axis, axis->least) : INFINITY;
    double most = has_ends ? along(axis, axis->most) : -INFINITY;
    ARRAY_FOR_EACH(const Series, series, &plot->series) {
        ARRAY_FOR_EACH(const Point, point, &series->points) {
            double value = can_draw(plot, *point) ? along(axis, is_x ? point->x : point->y) : NAN;
            least = fmin(least, value);
            most = fmax(most, value);
        }
        for (size_t i = 0; !is_x && i < series->spreads.count; i++) {
            least = fmin(least, along(axis, series->spreads.items[i].least));
            most = fmax(most, along(axis, series->spreads.items[i].most));
        }
    }
    least = isfinite(least) ? least : 0;
    most = most > least ? most : least + 1;
    double step = axis->logarithmic ? ceil(round_step(most - least)) : round_step(most - least);
    if (!is_x) {
        least = floor(least / step + 1e-9) * step;
        most = ceil(most / step - 1e-9) * step;
    }
    return (Scale){axis, least, most, step, from, to};
}

static double place_of(const Scale *scale, double position) {
    return scale->from +
           (position - scale->least) / (scale->most - scale->least) * (scale->to - scale->from);
}

static void draw_ticks(Text *out, const Scale *scale, const Scale *other, bool is_x) {
    const Axis *axis = scale->axis;
    double pitch = fabs(place_of(scale, scale->step) - place_of(scale, 0));
    long every = axis->names ? (long)ceil(26 / pitch) : 1;
    for (long tick = (long)ceil(scale->least / scale->step - 1e-9);
         (double)tick * scale->step <= scale->most + 1e-9 * scale->step; tick += every) {
        double position = (double)tick * scale->step;
        double at = place_of(scale, position);
        Label number = label_number(axis->logarithmic ? pow(10, position) : position);
        const char *name = axis->names ? axis->names[tick] : number.text;
        if (!is_x) {
            svg_line(out, (Point){other->from, at}, (Point){other->to, at}, RULE, 1);
            svg_text(out, (Point){other->from - 6, at}, (Pen){ALIGN_END, FAINT_INK, .size = 12},
                     name);
        } else {
            svg_line(out, (Point){at, other->from}, (Point){at, other->from + 4}, GREY, 1);
            svg_text(out, (Point){at, other->from + 14},
                     (Pen){ALIGN_MIDDLE, FAINT_INK, .size = 12, .room = pitch * (double)every},
                     name);
        }
    }
}

static size_t columns_before(const Plot *plot, const Series *end) {
    size_t count = 0;
    for (const Series *series = plot->series.items; series < end; series++)
        count += series->drawing == DRAW_COLUMNS;
    return count;
}

static void draw_whisker(Text *out, double x, const Scale *y, Spread spread) {
    enum { HALF_CAP = 3 };
    const double ends[] = {place_of(y, along(y->axis, spread.least)),
                           place_of(y, along(y->axis, spread.most))};
    text_add(out,
             "<path class=\"spread\" d=\"M%.1f %.1fh%dm-%d 0V%.1fm-%d 0h%d\" fill=\"none\" "
             "stroke=\"%s\"><title>%s to %s</title></path>",
             x - HALF_CAP, ends[0], 2 * HALF_CAP, HALF_CAP, ends[1], HALF_CAP, 2 * HALF_CAP, INK,
             label_number(spread.least).text, label_number(spread.most).text);
}

static void draw_series(Text *out, const Plot *plot, const Series *series, const Scale *x,
                        const Scale *y) {
    Drawing drawing = series->drawing;
    double group = 0.8 * (place_of(x, 1) - place_of(x, 0));
    double width =
        group / fmax((double)columns_before(plot, plot->series.items + plot->series.count), 1);
    double offset = width * (double)columns_before(plot, series) - group / 2;
    Text path = {0};
    ARRAY_FOR_EACH(const Point, point, &series->points) {
        if (!can_draw(plot, *point))
            continue;
        Point at = {place_of(x, along(&plot->x, point->x)), place_of(y, along(&plot->y, point->y))};
        text_add(&path, "%c%.1f %.1f", path.count ? 'L' : 'M', at.x, at.y);
        if (drawing == DRAW_COLUMNS && point->y > 0)
            svg_box(out, (Frame){at.x + offset, at.y, width, y->from - at.y}, series->colour,
                    label_number(point->y).text);
        else if (drawing != DRAW_LINE && drawing != DRAW_COLUMNS)
            text_add(
                out,
                "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\" fill=\"%s\"><title>%s</title></circle>",
                at.x, at.y, drawing == DRAW_MARKS ? 6 : 3 + (drawing == DRAW_BOLD_LINE),
                series->colour, label_number(point->y).text);
        if (series->spreads.count)
            draw_whisker(out, at.x + (drawing == DRAW_COLUMNS ? offset + width / 2 : 0), y,
                         series->spreads.items[point - series->points.items]);
    }
    if (drawing <= DRAW_BOLD_LINE && path.count)
        text_add(out,
                 "<path d=\"%s\" fill=\"none\" stroke=\"%s\" stroke-width=\"%g\" "
                 "stroke-linejoin=\"round\"/>",
                 text_string(&path), series->colour, drawing == DRAW_BOLD_LINE ? 3.2 : 1.8);
    text_free(&path);
}

Series *plot_add(Plot *plot, const char *name, const char *colour, Drawing drawing) {
    ARRAY_PUSH(&plot->series, (Series){.name = name, .colour = colour, .drawing = drawing});
    return &plot->series.items[plot->series.count - 1];
}

static bool has_points(const Plot *plot) {
    ARRAY_FOR_EACH(const Series, series, &plot->series) {
        ARRAY_FOR_EACH(const Point, point, &series->points) {
            if (can_draw(plot, *point))
                return true;
        }
    }
    return false;
}

static void draw_plot(Text *out, const Plot *plot) {
    ARRAY(LegendEntry) legend = {0};
    ARRAY_FOR_EACH(const Series, series, &plot->series) {
        if (series->name)
            ARRAY_PUSH(&legend, (LegendEntry){series->name, series->colour});
    }
    double bottom = BELOW_TITLE + 4 + PLOT_HEIGHT;
    Scale x = scale_of(plot, true, PLOT_LEFT, CHART_WIDTH - CHART_MARGIN - 8);
    Scale y = scale_of(plot, false, bottom, bottom - PLOT_HEIGHT);
    svg_begin(out, plot->title,
              bottom + BELOW_PLOT + svg_legend(NULL, 0, legend.items, legend.count) + 8);
    draw_ticks(out, &y, &x, false);
    draw_ticks(out, &x, &y, true);
    svg_line(out, (Point){x.from, bottom}, (Point){x.to, bottom}, GREY, 1);
    svg_text(out, (Point){(x.from + x.to) / 2, bottom + 33},
             (Pen){ALIGN_MIDDLE, .room = x.to - x.from}, plot->x.title);
    svg_text(out, (Point){CHART_MARGIN + 4, bottom - PLOT_HEIGHT / 2.0},
             (Pen){ALIGN_MIDDLE, .upright = true}, plot->y.title);
    ARRAY_FOR_EACH(const Series, series, &plot->series)
        draw_series(out, plot, series, &x, &y);
    svg_legend(out, bottom + BELOW_PLOT, legend.items, legend.count);
    svg_end(out);
    free(legend.items);
}

void chart_plot(Text *out, Plot *plot) {
    if (has_points(plot))
        draw_plot(out, plot);
    ARRAY_FOR_EACH(const Series, series, &plot->series) {
        free(series->points.items);
        free(series->spreads.items);
    }
    free(plot->series.items);
}
