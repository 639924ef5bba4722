// The reports of `lanesim flow`.
#pragma once

#include "sim/stats/flow_result.h"

#include <jansson.h>
#include <stdio.h>

// For each architecture, oldest first.
typedef ARRAY(FlowCounts) FlowTotals;

void flow_totals_add(FlowTotals *totals, const FlowCounts *more);
Label label_flow_arch(const FlowCounts *counts);

void describe_flow_branches(const KernelFlow *flow, Text *text);
void describe_flow_totals(const FlowTotals *totals, Text *text);

// For the caller to release.
json_t *flow_as_json(const KernelFlow *flow);
json_t *flow_counts_as_json(const FlowCounts *counts);

// One Graphviz graph. A file may hold any number of them.
void write_flow_graph(FILE *out, const KernelFlow *flow);
