// The counts of a trace, for `lanesim flow --trace`.
#pragma once

#include "isa/sass/listing.h"
#include "sim/stats/flow_result.h"
#include "sim/system/selection.h"
#include "sim/trace/trace.h"

typedef struct {
    Instruction instruction; // It owns its opcode, and has no text.
    BranchWeight weight;
} TracedInstruction;

// All the launches of one kernel.
typedef struct {
    uint32_t name; // its number in `names`
    unsigned arch;
    uint64_t launches;
    NameTable keys; // of the instructions that ran
    ARRAY(TracedInstruction) code;
    bool is_claimed;
    const char *namesake; // a file whose kernel of this name has other code, or NULL
} TracedKernel;

typedef struct {
    const char *path;
    NameTable names, keys;
    ARRAY(TracedKernel) kernels;
} TraceWeights;

// Adds the launches that `selection` takes. Set the path first, and free the weights even on
// failure.
bool weights_read(TraceWeights *weights, const Trace *trace, Selection *selection, Error *error);
void weights_free(TraceWeights *weights);

bool weights_have_arch(const TraceWeights *weights, unsigned arch);
// Whether launches of that name are still to be claimed.
bool weights_await(const TraceWeights *weights, const char *mangled, unsigned arch);

// Claims the launches that ran this code, so that no copy of it elsewhere counts them again.
// Returns a weight for each instruction, newly allocated; or NULL if there are none.
BranchWeight *weights_claim(TraceWeights *weights, KernelFlow *flow, const Listing *listing);

// Fails if a kernel's code differs from the trace's, and gives notice of kernels that are missing.
bool weights_check_claimed(const TraceWeights *weights, Error *error);
