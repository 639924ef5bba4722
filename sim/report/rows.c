#include "sim/report/rows.h"

#include <math.h>
#include <string.h>

enum { BAR_WIDTH = 20, NEEDS_SHOWN = 6 };

void start_row(Text *text, const char *heading) {
    text_add(text, "\n  %-14s", heading);
}

void add_bar(Text *text, double percentage) {
    static const char bar[BAR_WIDTH + 1] = "####################";
    text_add(text, "\n    %3.0f%% %-*.*s ", percentage, BAR_WIDTH,
             (int)ceil(fmin(percentage, 100) * BAR_WIDTH / 100), bar);
}

static int by_time(const void *a, const void *b) {
    const Need *first = a;
    const Need *second = b;
    if (first->time != second->time)
        return first->time > second->time ? -1 : 1;
    return strcmp(first->name, second->name);
}

void add_chart_of_needs(Text *text, Need *needs, size_t count, double whole) {
    qsort(needs, count, sizeof *needs, by_time);
    text_add(text, "\n  What each would need by itself");
    for (size_t i = 0; i < count && i < NEEDS_SHOWN && needs[i].time > whole / 100; i++) {
        add_bar(text, 100 * needs[i].time / whole);
        text_add(text, "%9s  %s: %s", label_time(needs[i].time).text, needs[i].name, needs[i].what);
    }
}
