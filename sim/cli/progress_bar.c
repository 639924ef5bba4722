#include "sim/cli/progress_bar.h"

#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { WIDTH = 30 };

static const double seconds_between_drawings = 0.1;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void draw(void *context, double fraction) {
    static const char full[WIDTH + 1] = "##############################";
    ProgressBar *bar = context;
    double now = seconds_now();
    if (now - bar->last_drawn < seconds_between_drawings)
        return;
    bar->last_drawn = now;
    bar->visible = true;
    fraction = fmin(fraction, 1);
    fprintf(stderr, "\r%s [%-*.*s] %3.0f%%", bar->label, WIDTH, (int)(fraction * WIDTH), full,
            100 * fraction);
    if (now - bar->started > 2 && fraction > 0.01)
        fprintf(stderr, ", %.0f s left", (now - bar->started) * (1 - fraction) / fraction);
    fputs("\033[K", stderr);
}

Progress progress_bar_start(ProgressBar *bar, const char *label) {
    *bar = (ProgressBar){.label = label, .started = seconds_now()};
    return (Progress){isatty(STDERR_FILENO) ? draw : NULL, bar};
}

void progress_bar_erase(ProgressBar *bar) {
    if (bar->visible)
        fputs("\r\033[K", stderr);
    bar->visible = false;
}
