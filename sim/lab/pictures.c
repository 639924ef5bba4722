// What the labs' pictures are made of.
#include "sim/lab/lab.h"

#include <math.h>
#include <string.h>

enum { BAR_WIDTH = 50 };

Strip empty_strip(double begin, double end) {
    Strip strip = {.begin = begin, .end = fmax(end, begin + 1)};
    memset(strip.cells, '.', STRIP_WIDTH);
    return strip;
}

// A cell is marked if its middle is.
void strip_mark(Strip *strip, double begin, double end, char mark) {
    for (size_t cell = 0; cell < STRIP_WIDTH; cell++) {
        double middle =
            strip->begin + ((double)cell + 0.5) * (strip->end - strip->begin) / STRIP_WIDTH;
        if (middle >= begin && middle < end)
            strip->cells[cell] = mark;
    }
}

int widest_name(const Experiment *experiment) {
    size_t width = 0;
    ARRAY_FOR_EACH(const Trial, trial, &experiment->trials)
        width = max_u64(width, strlen(trial->name));
    return (int)width;
}

void draw_bars(Experiment *experiment) {
    const Column *column = &experiment->lab->columns[experiment->lab->charted];
    double most = 0;
    ARRAY_FOR_EACH(const Trial, trial, &experiment->trials)
        most = fmax(most, value_in_column(column, trial));
    char *heading = heading_of(column);
    text_add(&experiment->picture, "%s\n", heading);
    free(heading);
    ARRAY_FOR_EACH(const Trial, trial, &experiment->trials) {
        double value = value_in_column(column, trial);
        text_add(&experiment->picture, "  %-*s  ", widest_name(experiment), trial->name);
        for (int i = 0; i < BAR_WIDTH && i + 0.5 < BAR_WIDTH * value / most; i++)
            text_add(&experiment->picture, "#");
        text_add(&experiment->picture, " %.*f\n", column->decimals, value);
    }
}

void add_wrapped(Text *text, const char *indent, size_t width, const char *words) {
    while (*words) {
        const char *space = strlen(words) > width ? memrchr(words, ' ', width + 1) : NULL;
        size_t length = space ? (size_t)(space - words) : min_u64(strlen(words), width);
        text_add(text, "%s%.*s\n", indent, (int)length, words);
        words += length + (space != NULL);
    }
}

void add_lanes(Text *text, unsigned lanes, LaneMask active, LaneMask enabled) {
    for (unsigned lane = 0; lane < lanes; lane++)
        text_add(text, "%c", enabled & bit(lane) ? '#' : active & bit(lane) ? '-' : '.');
}
