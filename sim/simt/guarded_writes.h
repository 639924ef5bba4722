// A guarded write keeps old values only for the lanes that it skips. Those values do not matter if
// they are replaced before such lanes read them, as in "@P0 MOV R2; @!P0 MOV R2".
#pragma once

#include "isa/dataflow.h"
#include "sim/simt/graph.h"

// Makes each such write keep nothing, and spares those that read its result the old values.
void drop_unread_values(const FlowGraph *graph, Dataflow *dataflows);
