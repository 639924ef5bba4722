// The launch of a traced dispatch: from the user's options, its code object, and the capture
// itself, in that order. What had to be inferred is said in the launch's notes.
#pragma once

#include "sim/trace/options.h"
#include "sim/trace/rocm/folder.h"
#include "sim/trace/rocm/workgroups.h"

// `launch` has its name already, and gets all else but its code. `code_object` is the id of the
// kernel's. Sorts the dispatch's waves.
bool shape_launch(Launch *launch, Members *members, Dispatch *dispatch, const RocmFolder *folder,
                  uint64_t code_object, const TraceOptions *options, Error *error);
