// A progress bar on standard error, drawn only on a terminal.
#pragma once

#include "sim/base/progress.h"

#include <stdbool.h>

typedef struct {
    const char *label;
    double started, last_drawn; // seconds
    bool visible;
} ProgressBar;

Progress progress_bar_start(ProgressBar *bar, const char *label);

// Call before printing anything else; the next report draws it again.
void progress_bar_erase(ProgressBar *bar);
