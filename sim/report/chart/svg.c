#include "sim/report/chart/svg.h"

#include "sim/base/bits.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { USUAL_SIZE = 13, LEGEND_LINE = 20, LONGEST_ENTRY = 260 };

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
             "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %.0f\" role=\"img\" "
             "font-family=\"Helvetica,Arial,sans-serif\" font-size=\"%d\" fill=\"" INK
             "\" aria-label=\"",
             CHART_WIDTH, height, USUAL_SIZE);
    add_escaped(out, title);
    text_add(out, "\"><rect width=\"%d\" height=\"%.0f\" fill=\"#fff\"/>", CHART_WIDTH, height);
    svg_text(out, (Point){CHART_MARGIN, 22},
             (Pen){.size = 15, .bold = true, .room = CHART_WIDTH - 2 * CHART_MARGIN}, title);
}

void svg_end(Text *out) {
    text_add(out, "</svg>\n");
}

// Helvetica's, in a few classes.
static double letter_width(char letter) {
    return strchr(" ijlft.,:;'/()[]!|r-", letter) ? 4
           : strchr("mwMW%@", letter)             ? 11.5
           : isupper((unsigned char)letter)       ? 9
                                                  : 7.2;
}

double text_width(const char *text) {
    double width = 0;
    for (; *text; text++)
        width += letter_width(*text);
    return width;
}

// Newly allocated.
static char *cut_to(const char *text, double room) {
    if (room <= 0 || text_width(text) <= room)
        return copy_string(text);
    int length = 0;
    for (room -= text_width("..."); text[length] && room >= letter_width(text[length]); length++)
        room -= letter_width(text[length]);
    return format_string("%.*s...", length, text);
}

void svg_text(Text *out, Point at, Pen pen, const char *text) {
    double size = pen.size ? pen.size : USUAL_SIZE;
    double y = at.y + 0.35 * size;
    text_add(out, "<text x=\"%.0f\" y=\"%.0f\"", at.x, y);
    if (pen.alignment)
        text_add(out, " text-anchor=\"%s\"", pen.alignment == ALIGN_END ? "end" : "middle");
    if (pen.colour)
        text_add(out, " fill=\"%s\"", pen.colour);
    if (pen.size)
        text_add(out, " font-size=\"%u\"", pen.size);
    if (pen.upright)
        text_add(out, " transform=\"rotate(-90 %.0f %.0f)\"", at.x, at.y);
    text_add(out, "%s>", pen.bold ? " font-weight=\"bold\"" : "");
    char *shown = cut_to(text, pen.room * USUAL_SIZE / size / (pen.bold ? 1.06 : 1));
    add_escaped(out, shown);
    free(shown);
    text_add(out, "</text>");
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
