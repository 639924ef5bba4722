// The reports of `lanesim flow`.
#pragma once

#include "sim/stats/flow_result.h"

#include <jansson.h>

// For each architecture, oldest first.
typedef ARRAY(FlowCounts) FlowTotals;

void flow_totals_add(FlowTotals *totals, const FlowCounts *more);
Label label_flow_arch(const FlowCounts *counts);

void describe_flow_branches(const KernelFlow *flow, bool names_file, Text *text);
void describe_flow_files(const char *const *paths, const FlowTotals *files, size_t count,
                         Text *text);
void describe_flow_totals(const FlowTotals *totals, Text *text);

// For the caller to release.
json_t *flow_as_json(const KernelFlow *flow);
json_t *flow_totals_as_json(const FlowTotals *totals);
json_t *flow_file_as_json(const char *path, const FlowTotals *totals);

// One Graphviz graph. A file may hold any number of them.
void describe_flow_graph(const KernelFlow *flow, Text *out);
