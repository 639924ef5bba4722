// What a call does to its lanes' values. The compiler keeps to no ABI with functions that it can
// see, so that is looked up in their code.
#pragma once

#include "isa/dataflow.h"
#include "sim/simt/graph.h"

// The first instruction of the function that `call` names, or NO_NODE.
uint32_t callee_of(const FlowGraph *graph, uint32_t call);

// Replaces the dataflow of each call that names a function with that of the whole function.
void summarise_calls(const FlowGraph *graph, Dataflow *dataflows);
