// One kernel, explained for someone who is new to GPUs.
#pragma once

#include "sim/report/kernel_names.h"
#include "sim/stats/result.h"

void describe_kernel(const KernelResult *result, Text *text);
