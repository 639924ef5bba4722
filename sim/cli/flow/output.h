// What `lanesim flow` prints and writes. Each image's part goes out as soon as those before it
// have, so memory does not grow with the number of kernels.
#pragma once

#include "sim/base/files.h"
#include "sim/cli/arguments.h"
#include "sim/report/flow.h"

// The kernels of one image. Zero-initialised it is empty.
typedef struct {
    FlowTotals totals;
    size_t kernels;
    Text branches, json, dot;
} FlowPart;

typedef struct {
    const Arguments *arguments;
    Output json, dot;
    FlowTotals totals;
    FlowTotals *files; // one for each operand
    size_t kernels;
    Text branches; // of the first few kernels, until it is known that there are no more
} FlowOutput;

// Close the output even if this fails.
bool flow_output_open(FlowOutput *output, const Arguments *arguments, Error *error);
void flow_output_close(FlowOutput *output);

// Threads may do this at once, each to a part of its own.
void flow_part_add(FlowPart *part, const FlowOutput *output, const KernelFlow *flow);
void flow_part_free(FlowPart *part);

void flow_output_add(FlowOutput *output, size_t file, const FlowPart *part);
bool flow_output_finish(FlowOutput *output, Error *error);
