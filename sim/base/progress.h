// How long jobs say how far they are.
#pragma once

#include <stddef.h>

typedef struct {
    void (*report)(void *context, double fraction); // NULL if nobody is watching
    void *context;
} Progress;

static inline void progress_report(Progress progress, double fraction) {
    if (progress.report)
        progress.report(progress.context, fraction);
}
