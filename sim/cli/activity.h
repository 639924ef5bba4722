// Showing that a program is waiting for a compiler or a disassembler. On a terminal that is a line
// which comes and goes. Elsewhere it is one notice, once the waits add up.
#pragma once

#include "sim/base/text.h"

typedef struct {
    Text doing;            // empty if nothing
    uint64_t began, spent; // in nanoseconds; the second is of those that have ended
    bool is_visible, has_given_notice;
} ActivityLine;

// An empty text ends the activity.
void activity_set(ActivityLine *line, const char *text);
// Call it now and then.
void activity_show(ActivityLine *line);
// Call it before printing anything else.
void activity_erase(ActivityLine *line);
void activity_free(ActivityLine *line);
