// Charts, each added to `out` as one SVG element. One that would be empty is left out.
#pragma once

#include "sim/report/chart/svg.h"

typedef struct {
    const char *name;
    double value;
    Label shown;
    const char *colour; // NULL for blue
} Bar;

// Horizontal bars. The scale reaches at least `most`.
void chart_bars(Text *out, const char *title, const Bar *bars, size_t count, double most);

typedef struct {
    const char *name;
    const double *parts; // one for each entry of the legend
    Label shown;
} StackRow;

void chart_stacks(Text *out, const char *title, const LegendEntry *legend, size_t parts,
                  const StackRow *rows, size_t count);

typedef struct {
    const char *title;
    bool logarithmic;
    double least, most;       // it reaches at least these, unless they are equal
    const char *const *names; // or NULL; otherwise values are indexes into these
    size_t name_count;
} Axis;

// Several series of columns stand side by side.
typedef enum { DRAW_LINE, DRAW_MARKED_LINE, DRAW_BOLD_LINE, DRAW_MARKS, DRAW_COLUMNS } Drawing;

typedef struct {
    double least, most;
} Spread;

// A point that is not finite is left out.
typedef struct {
    const char *name; // NULL keeps it out of the legend
    const char *colour;
    Drawing drawing;
    ARRAY(Point) points;
    ARRAY(Spread) spreads; // none, or one for each point; drawn as whiskers
} Series;

typedef struct {
    const char *title;
    Axis x, y;
    ARRAY(Series) series;
} Plot;

// It lasts until the next is added.
Series *plot_add(Plot *plot, const char *name, const char *colour, Drawing drawing);
// Also frees its series.
void chart_plot(Text *out, Plot *plot);

// `values` are ratios, row by row, coloured by how far they are from 1. Both axes have names.
void chart_heat(Text *out, const char *title, Axis columns, Axis rows, const double *values);
