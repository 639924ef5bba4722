// The pieces that charts are drawn with. A chart carries its own styles, so it can be a file too.
#pragma once

#include "sim/base/text.h"

enum { CHART_WIDTH = 600, CHART_MARGIN = 16, BELOW_TITLE = 44 };

#define INK "#1c2733"
#define FAINT_INK "#5d6b7a"
#define RULE "#dde3ea"
#define BLUE "#2f6fb5"
#define PALE_BLUE "#9dbfe3"
#define ORANGE "#e07b1a"
#define GREEN "#3d9465"
#define RED "#c8423b"
#define GREY "#a3aeba"

typedef struct {
    double x, y;
} Point;

typedef struct {
    double x, y, width, height;
} Frame;

typedef enum { ALIGN_START, ALIGN_MIDDLE, ALIGN_END } Alignment;

typedef struct {
    Alignment alignment;
    const char *colour; // NULL for INK
    unsigned size;      // 0 for the usual
    bool bold, upright; // the latter reads from the bottom up
    double room;        // that it is narrowed or wrapped to; 0 for no limit
} Pen;

// For text and attributes, in SVG and HTML.
void add_escaped(Text *out, const char *text);

void svg_begin(Text *out, const char *title, double height);
void svg_end(Text *out);

// `at` is on the middle of the line.
void svg_text(Text *out, Point at, Pen pen, const char *text);
// `tip` shows under the pointer, and may be NULL.
void svg_box(Text *out, Frame frame, const char *colour, const char *tip);
void svg_line(Text *out, Point from, Point to, const char *colour, double width);

// How wide it is drawn at the usual size.
double text_width(const char *text);

// Distinct for the first twelve.
const char *series_colour(size_t index);

typedef struct {
    const char *name, *colour;
} LegendEntry;

// Draws it from `top` down unless `out` is NULL, and returns its height.
double svg_legend(Text *out, double top, const LegendEntry *entries, size_t count);

// Three digits or so, with k, M and so on for large numbers.
Label label_number(double value);
Label label_percent(double percentage);
