#include "sim/report/chart/charts.h"

#include <math.h>
#include <stdio.h>

enum { HEAT_HEIGHT = 200, THINNEST_ROW = 18, WIDEST_NAME = 150 };

// From orange at -1, through near white, to blue at 1.
static Label colour_at(double position) {
    static const double middle[] = {245, 247, 250};
    static const double ends[2][3] = {{214, 110, 16}, {36, 98, 168}};
    unsigned channels[3];
    for (size_t i = 0; i < 3; i++)
        channels[i] = (unsigned)(middle[i] + fabs(position) * (ends[position > 0][i] - middle[i]));
    Label colour;
    snprintf(colour.text, sizeof colour.text, "#%02x%02x%02x", channels[0], channels[1],
             channels[2]);
    return colour;
}

static void draw_cell(Text *out, Frame cell, double value, double widest) {
    bool is_known = value > 0;
    double position = is_known ? log(value) / widest : 0;
    Label shown = {"-"};
    if (is_known)
        snprintf(shown.text, sizeof shown.text, "%.2f", value);
    svg_box(out, cell, colour_at(position).text, shown.text);
    if (cell.width > text_width(shown.text))
        svg_text(out, (Point){cell.x + cell.width / 2, cell.y + cell.height / 2},
                 (Pen){ALIGN_MIDDLE, .colour = fabs(position) > 0.6 ? "#fff" : NULL}, shown.text);
}

void chart_heat(Text *out, const char *title, Axis columns, Axis rows, const double *values) {
    double widest = log(1.1); // so that noise stays pale
    double names = 0;
    for (size_t i = 0; i < rows.name_count * columns.name_count; i++)
        widest = values[i] > 0 ? fmax(widest, fabs(log(values[i]))) : widest;
    for (size_t row = 0; row < rows.name_count; row++)
        names = fmax(names, fmin(text_width(rows.names[row]), WIDEST_NAME));
    double left = CHART_MARGIN + 26 + names;
    double width = (CHART_WIDTH - CHART_MARGIN - left) / (double)columns.name_count;
    double height = fmax(HEAT_HEIGHT / (double)rows.name_count, THINNEST_ROW);
    double bottom = BELOW_TITLE + height * (double)rows.name_count;
    svg_begin(out, title, bottom + 52);
    for (size_t row = 0; row < rows.name_count; row++) {
        double top = bottom - height * (double)(row + 1);
        svg_text(out, (Point){left - 6, top + height / 2},
                 (Pen){ALIGN_END, FAINT_INK, .size = 12, .room = WIDEST_NAME}, rows.names[row]);
        for (size_t column = 0; column < columns.name_count; column++)
            draw_cell(out, (Frame){left + width * (double)column, top, width - 2, height - 2},
                      values[row * columns.name_count + column], widest);
    }
    for (size_t column = 0; column < columns.name_count; column++)
        svg_text(out, (Point){left + width * ((double)column + 0.5), bottom + 12},
                 (Pen){ALIGN_MIDDLE, FAINT_INK, .size = 12, .room = width}, columns.names[column]);
    svg_text(out, (Point){(left + CHART_WIDTH) / 2, bottom + 33}, (Pen){.alignment = ALIGN_MIDDLE},
             columns.title);
    svg_text(out, (Point){CHART_MARGIN + 4, (BELOW_TITLE + bottom) / 2},
             (Pen){ALIGN_MIDDLE, .upright = true, .room = HEAT_HEIGHT}, rows.title);
    svg_end(out);
}
