#pragma once

#include "tests/validate/request.h"

// Calls `work` for each index below `count`, JOBS at a time. A terminal is shown how many of `what`
// are done.
void in_parallel(const Request *request, const char *what, size_t count,
                 void (*work)(void *context, size_t index), void *context);
