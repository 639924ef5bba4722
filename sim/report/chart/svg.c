#include "sim/report/chart/svg.h"

#include "sim/base/bits.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    USUAL_SIZE = 13,
    WRAPPED_SIZE = 10,
    LEGEND_LINE = 20,
    LONGEST_ENTRY = CHART_WIDTH - 2 * CHART_MARGIN - 16
};

void add_escaped(Text *out, const char *text) {
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    char *clean = copy_string(text);
    make_printable(clean, false);
    for (const char *at = clean; *at; at += *at != '\0') {
        size_t plain = strcspn(at, special);
        text_add(out, "%.*s%s", (int)plain, at,
                 at[plain] ? entities[strchr(special, at[plain]) - special] : "");
        at += plain;
    }
    free(clean);
}

void svg_begin(Text *out, const char *title, double height) {
    text_add(out,
             "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %.0f\" width=\"%d\" "
             "height=\"%.0f\" role=\"img\" "
             "font-family=\"Helvetica,Arial,sans-serif\" font-size=\"%d\" fill=\"" INK
             "\" aria-label=\"",
             CHART_WIDTH, height, CHART_WIDTH, height, USUAL_SIZE);
    add_escaped(out, title);
    text_add(out, "\"><title>");
    add_escaped(out, title);
    text_add(out, "</title><rect width=\"%d\" height=\"%.0f\" fill=\"#fff\"/>", CHART_WIDTH,
             height);
    svg_text(out, (Point){CHART_MARGIN, 22},
             (Pen){.size = 15, .bold = true, .room = CHART_WIDTH - 2 * CHART_MARGIN}, title);
}

void svg_end(Text *out) {
    text_add(out, "</svg>\n");
}

static bool continues_letter(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

// Helvetica's, in hundredths of the size. A letter beyond ASCII is counted at its first byte.
static double letter_width(char letter) {
    static const uint8_t widths[] = {
        28, 28, 36, 56, 56, 89, 67, 19, 33, 33, 39, 58, 28, 33,  28, 28, 56, 56, 56,
        56, 56, 56, 56, 56, 56, 56, 28, 28, 58, 58, 58, 56, 102, 67, 67, 72, 72, 67,
        61, 78, 72, 28, 50, 67, 56, 83, 72, 78, 67, 78, 72, 67,  61, 72, 67, 94, 67,
        67, 61, 28, 28, 28, 47, 56, 33, 56, 56, 50, 56, 56, 28,  56, 56, 22, 22, 50,
        22, 83, 56, 56, 56, 56, 33, 50, 28, 56, 50, 72, 50, 50,  50, 33, 26, 33, 58};
    size_t code = (unsigned char)letter;
    return code - ' ' < COUNT_OF(widths) ? widths[code - ' ']
           : continues_letter(letter)    ? 0
           : code < 0xe0                 ? 60
                                         : 100;
}

double text_width(const char *text) {
    double width = 0;
    for (; *text; text++)
        width += letter_width(*text);
    return width * USUAL_SIZE / 100;
}

static double width_with(Pen pen, const char *text) {
    return text_width(text) * (pen.size ? pen.size : USUAL_SIZE) / USUAL_SIZE *
           (pen.bold ? 1.07 : 1);
}

// The length is stated, so that a wider font than Helvetica takes no more room.
static void draw_line(Text *out, Point at, Pen pen, const char *text) {
    double width = width_with(pen, text);
    text_add(out,
             "<text x=\"%.0f\" y=\"%.0f\" textLength=\"%.1f\" lengthAdjust=\"spacingAndGlyphs\"",
             at.x, at.y + 0.35 * (pen.size ? pen.size : USUAL_SIZE),
             pen.room > 0 ? fmin(width, pen.room) : width);
    if (pen.alignment)
        text_add(out, " text-anchor=\"%s\"", pen.alignment == ALIGN_END ? "end" : "middle");
    if (pen.colour)
        text_add(out, " fill=\"%s\"", pen.colour);
    if (pen.size)
        text_add(out, " font-size=\"%u\"", pen.size);
    if (pen.upright)
        text_add(out, " transform=\"rotate(-90 %.0f %.0f)\"", at.x, at.y);
    text_add(out, "%s>", pen.bold ? " font-weight=\"bold\"" : "");
    add_escaped(out, text);
    text_add(out, "</text>");
}

// At a blank near the middle, or else between two letters there.
static size_t line_break(const char *text) {
    size_t middle = strlen(text) / 2;
    for (size_t away = 0; away < middle / 2; away++) {
        if (text[middle + away] == ' ' || text[middle - away] == ' ')
            return text[middle + away] == ' ' ? middle + away : middle - away;
    }
    while (continues_letter(text[middle]))
        middle++;
    return middle;
}

void svg_text(Text *out, Point at, Pen pen, const char *text) {
    if (!*text)
        return;
    if (pen.room <= 0 || pen.upright || width_with(pen, text) <= 1.2 * pen.room) {
        draw_line(out, at, pen, text);
        return;
    }
    size_t length = line_break(text);
    char *first = copy_chars(text, length);
    pen.size = WRAPPED_SIZE;
    draw_line(out, (Point){at.x, at.y - WRAPPED_SIZE / 2.0}, pen, first);
    draw_line(out, (Point){at.x, at.y + WRAPPED_SIZE / 2.0}, pen,
              text + length + (text[length] == ' '));
    free(first);
}

void svg_box(Text *out, Frame frame, const char *colour, const char *tip) {
    text_add(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"%s",
             frame.x, frame.y, fmax(frame.width, 0), fmax(frame.height, 0), colour,
             tip ? "><title>" : "/>");
    if (tip) {
        add_escaped(out, tip);
        text_add(out, "</title></rect>");
    }
}

void svg_line(Text *out, Point from, Point to, const char *colour, double width) {
    text_add(out, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\" stroke-width=\"%.2g\"/>", from.x,
             from.y, to.x, to.y, colour, width);
}

const char *series_colour(size_t index) {
    static const char *const colours[] = {BLUE,      ORANGE,    GREEN,     RED,
                                          "#8a63b8", "#2aa6b3", "#96664a", "#d46bb0",
                                          "#a8a528", "#5d6b7a", PALE_BLUE, "#f0b866"};
    return colours[index % COUNT_OF(colours)];
}

double svg_legend(Text *out, double top, const LegendEntry *entries, size_t count) {
    Point at = {CHART_MARGIN, top + LEGEND_LINE / 2.0};
    for (const LegendEntry *entry = entries; entry < entries + count; entry++) {
        double width = 16 + fmin(text_width(entry->name), LONGEST_ENTRY);
        if (at.x + width > CHART_WIDTH - CHART_MARGIN)
            at = (Point){CHART_MARGIN, at.y + LEGEND_LINE};
        if (out) {
            svg_box(out, (Frame){at.x, at.y - 6, 12, 12}, entry->colour, NULL);
            svg_text(out, (Point){at.x + 16, at.y}, (Pen){.room = LONGEST_ENTRY}, entry->name);
        }
        at.x += width + 14;
    }
    return count ? at.y + LEGEND_LINE / 2.0 - top : 0;
}

Label label_number(double value) {
    static const char *const suffixes[] = {"", "k", "M", "G", "T", "P"};
    size_t power = 0;
    while (power + 1 < COUNT_OF(suffixes) && fabs(value) >= (power ? 999.5 : 10000)) {
        value /= 1000;
        power++;
    }
    Label label;
    snprintf(label.text, sizeof label.text, fabs(value) >= 999.5 ? "%.0f%s" : "%.3g%s", value,
             suffixes[power]);
    return label;
}

Label label_percent(double percentage) {
    Label label;
    snprintf(label.text, sizeof label.text, "%.*f%%", percentage > 0 && percentage < 9.95,
             percentage);
    return label;
}
