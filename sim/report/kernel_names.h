// Kernels' names, made short enough for a report. Each result is newly allocated.
#pragma once

#include "sim/base/text.h"

// Demangled, with no parameters and no namespaces.
char *unscoped_kernel_name(const char *mangled);

// Demangled, with no parameters. One that is longer than `width` loses its namespaces, and then its
// end.
char *short_kernel_name(const char *mangled, size_t width);

// A name for each of several different kernels, in order. One that is longer than `width` keeps
// only those words of its template arguments that tell it from the others. Names that are still
// alike, as those of overloads are, get a number.
Notes distinct_kernel_names(const char *const *mangled, size_t count, size_t width);
