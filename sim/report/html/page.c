#include "sim/report/html/page.h"

#include "sim/base/version.h"

#include <string.h>

void page_begin(Text *out, const char *title, const char *subtitle) {
    text_add(out, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<link rel=\"icon\" href=\"data:,\">\n");
    add_element(out, "title", "%s", title);
    text_add(out, "\n<style>\n%s</style></head>\n<body><header><b>lanesim</b>",
             (const char *)page_css);
    add_element(out, "h1", "%s", title);
    add_element(out, "span", "%s", subtitle);
    text_add(out, "</header>\n<main>\n");
}

void page_end(Text *out) {
    text_add(out,
             "<footer>Simulated by lanesim " LANESIM_VERSION
             ", and not measured.</footer>\n<script>\n%s</script></body></html>\n",
             (const char *)page_js);
}

void add_element(Text *out, const char *opening, const char *format, ...) {
    Text content = {0};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&content, format, arguments);
    va_end(arguments);
    text_add(out, "<%s>", opening);
    add_escaped(out, text_string(&content));
    text_add(out, "</%.*s>", (int)strcspn(opening, " "), opening);
    text_free(&content);
}

void add_figure(Text *out, Text *chart) {
    if (chart->count)
        text_add(out, "<figure>%s<button class=\"save\">Save SVG</button></figure>\n",
                 text_string(chart));
    text_free(chart);
}

void add_sorted_cell(Text *out, double value, const char *text) {
    text_add(out, "<td data-value=\"%.9g\">", value);
    add_escaped(out, text);
}

void add_tile(Text *out, const char *figure, const char *caption) {
    text_add(out, "<div>");
    add_element(out, "b", "%s", figure);
    add_element(out, "span", "%s", caption);
    text_add(out, "</div>");
}

void write_text(FILE *file, Text *text) {
    fputs(text_string(text), file);
    text_free(text);
}
