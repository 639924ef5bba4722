// One kernel, explained for someone who is new to GPUs.
#pragma once

#include "sim/stats/result.h"

// With no namespace or class before any of its words. Newly allocated.
char *unscoped_kernel_name(const char *mangled);

void describe_kernel(const KernelResult *result, Text *text);

// The kernel's name without its parameters, cut to `width` characters; newly allocated.
char *short_kernel_name(const char *mangled, size_t width);
