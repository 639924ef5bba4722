// Which instructions read values that may differ between the lanes that run them together. A value
// varies if it comes from a lane's identity or from one that varies, or if lanes set it while a
// branch kept them apart (Coutinho et al., "Divergence Analysis and Optimizations", PACT 2011).
#pragma once

#include "isa/dataflow.h"
#include "sim/simt/meeting.h"

typedef enum {
    NODE_UNREACHED, // padding
    NODE_UNIFORM,
    NODE_VARYING,
    NODE_TAKEN_FOR_UNIFORM, // a branch that seems to vary, but that the code relies on not to
} Variance;

// One for each node, newly allocated. The kernel starts at node 0.
Variance *find_variance(MeetingFinder *finder, const Dataflow *dataflows);

// Whether lanes may leave it for different instructions.
static inline bool can_split(const Node *node) {
    return node->successors.count + node->ends > 1 ||
           (node->calls && (node->flow.conditional || node->flow.kind == FLOW_INDIRECT ||
                            node->flow.target == NO_TARGET));
}
