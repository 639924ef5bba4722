// The files that `lanesim flow` is given, and those of their images that it is to analyse.
#pragma once

#include "sim/cli/arguments.h"
#include "sim/cli/flow/weights.h"
#include "sim/trace/host_binary.h"

typedef struct {
    size_t file; // its place among the operands
    CodeImage image;
} FlowImage;

typedef struct {
    ARRAY(HostBinary) binaries;
    ARRAY(FlowImage) images;
    Notes wanted_archs; // empty for all
    Notes archs;        // that the files have
} FlowInputs;

// `weights` may be NULL. Free the inputs even if this fails.
bool flow_inputs_read(FlowInputs *inputs, const Arguments *arguments, const TraceWeights *weights,
                      Error *error);
void flow_inputs_free(FlowInputs *inputs);

// Says that no kernel was chosen, and what there was to choose from. Returns false.
bool flow_inputs_refuse(const FlowInputs *inputs, const Arguments *arguments, Error *error);
