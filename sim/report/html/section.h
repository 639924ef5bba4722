// All that a page shows of one launch.
#pragma once

#include "sim/config/config.h"
#include "sim/report/html/listing.h"

enum { LONGEST_HEADING = 140 };

// What to call a kernel on a page: its name, or if that is very long, its function's. Newly
// allocated.
char *kernel_heading(const char *mangled);
// Adds the whole name, folded away, if the heading is not all of it.
void add_whole_name(Text *out, const char *mangled);

// `launch` is its number on the page.
void add_section(Text *out, const Config *config, const KernelResult *result,
                 const KernelSources *sources, uint64_t launch);
