// The frame of a page that needs no other file and no network.
#pragma once

#include "sim/report/chart/svg.h"

#include <stdio.h>

// Made from page.css and page.js by the build.
extern const unsigned char page_css[], page_js[];

void page_begin(Text *out, const char *title, const char *subtitle);
void page_end(Text *out);

// <tag attributes>text</tag>, with the text escaped. `opening` is "tag attributes".
void add_element(Text *out, const char *opening, const char *format, ...) PRINTF_LIKE(3);

// Puts the chart, unless it is empty, in a frame from which it can be saved; and empties it.
void add_figure(Text *out, Text *chart);

// A cell of a table that sorts, whose text is not a plain number.
void add_sorted_cell(Text *out, double value, const char *text);

// A large figure with a caption.
void add_tile(Text *out, const char *figure, const char *caption);

// Also empties it.
void write_text(FILE *file, Text *text);
