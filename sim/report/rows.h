// The pieces that summaries are made of. Each starts a new line.
#pragma once

#include "sim/base/text.h"
#include "sim/stats/estimate.h"

void start_row(Text *text, const char *heading);
void add_bar(Text *text, double percentage);

// The largest few, as shares of `whole` nanoseconds. It sorts them.
void add_chart_of_needs(Text *text, Need *needs, size_t count, double whole);
