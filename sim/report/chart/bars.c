#include "sim/report/chart/charts.h"

#include <math.h>

enum { BAR_PITCH = 25, BAR_HEIGHT = 17, STACK_PITCH = 38, STACK_HEIGHT = 28, WIDEST_NAME = 250 };

void chart_bars(Text *out, const char *title, const Bar *bars, size_t count, double most) {
    if (!count)
        return;
    double names = 0;
    double values = 0;
    for (size_t i = 0; i < count; i++) {
        names = fmax(names, fmin(text_width(bars[i].name), WIDEST_NAME));
        values = fmax(values, text_width(bars[i].shown.text));
        most = fmax(most, bars[i].value);
    }
    double left = CHART_MARGIN + names + 8;
    double width = CHART_WIDTH - CHART_MARGIN - left - values - 10;
    svg_begin(out, title, BELOW_TITLE + (double)count * BAR_PITCH + 10);
    for (size_t i = 0; i < count; i++) {
        const Bar *bar = &bars[i];
        double top = BELOW_TITLE + (double)i * BAR_PITCH;
        double middle = top + BAR_HEIGHT / 2.0;
        svg_text(out, (Point){left - 8, middle}, (Pen){ALIGN_END, .room = WIDEST_NAME}, bar->name);
        svg_box(out, (Frame){left, top, width, BAR_HEIGHT}, "#f0f3f7", NULL);
        svg_box(out, (Frame){left, top, most > 0 ? width * bar->value / most : 0, BAR_HEIGHT},
                bar->colour ? bar->colour : BLUE, NULL);
        svg_text(out, (Point){CHART_WIDTH - CHART_MARGIN, middle}, (Pen){.alignment = ALIGN_END},
                 bar->shown.text);
    }
    svg_end(out);
}

static double sum_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static void draw_stack(Text *out, Point at, double scale, const LegendEntry *legend,
                       const double *values, size_t parts) {
    for (size_t part = 0; part < parts; part++) {
        double width = values[part] * scale;
        if (width <= 0)
            continue;
        Label share = label_percent(100 * values[part] / sum_of(values, parts));
        char *tip = format_string("%s: %s", legend[part].name, share.text);
        svg_box(out, (Frame){at.x, at.y, width, STACK_HEIGHT}, legend[part].colour, tip);
        if (width > text_width(share.text) + 8)
            svg_text(out, (Point){at.x + width / 2, at.y + STACK_HEIGHT / 2.0},
                     (Pen){ALIGN_MIDDLE, "#fff", .bold = true}, share.text);
        free(tip);
        at.x += width;
    }
}

void chart_stacks(Text *out, const char *title, const LegendEntry *legend, size_t parts,
                  const StackRow *rows, size_t count) {
    double names = 0;
    double values = 0;
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        names = fmax(names, fmin(text_width(rows[i].name), WIDEST_NAME * 0.7));
        values = fmax(values, text_width(rows[i].shown.text));
        most = fmax(most, sum_of(rows[i].parts, parts));
    }
    double left = CHART_MARGIN + (names > 0 ? names + 8 : 0);
    double width = CHART_WIDTH - CHART_MARGIN - left - (values > 0 ? values + 10 : 0);
    double bottom = BELOW_TITLE + (double)count * STACK_PITCH;
    svg_begin(out, title, bottom + svg_legend(NULL, 0, legend, parts) + 10);
    for (size_t i = 0; i < count; i++) {
        double top = BELOW_TITLE + (double)i * STACK_PITCH;
        double middle = top + STACK_HEIGHT / 2.0;
        svg_text(out, (Point){left - 8, middle}, (Pen){ALIGN_END, .room = WIDEST_NAME * 0.7},
                 rows[i].name);
        draw_stack(out, (Point){left, top}, most > 0 ? width / most : 0, legend, rows[i].parts,
                   parts);
        svg_text(out, (Point){CHART_WIDTH - CHART_MARGIN, middle}, (Pen){.alignment = ALIGN_END},
                 rows[i].shown.text);
    }
    svg_legend(out, bottom, legend, parts);
    svg_end(out);
}
