// The NVTX ranges that are open round a launch, as one text. Each has a line, outermost first, with
// a number that tells it from other ranges of the same name, a space, and its name.
#pragma once

#include "sim/base/text.h"

enum { MOST_OPEN_RANGES = 256 };

typedef struct {
    uint64_t number;
    const char *name; // which ends at `length`, and not at a zero
    int length;
} Range;

// Whatever is not printable in the name is replaced.
void ranges_add(Text *ranges, uint64_t number, const char *name);
// Reads the next and moves past it. `*ranges` may be NULL.
bool ranges_next(const char **ranges, Range *range);
// The names with '/' between them; newly allocated.
char *ranges_path(const char *ranges);
