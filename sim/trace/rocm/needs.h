// What a traced kernel takes of a CU: from its code object, or else from the registers it names.
#pragma once

#include "sim/trace/rocm/dispatch.h"
#include "sim/trace/rocm/folder.h"

enum { MOST_WORKGROUP_THREADS = 1024 };

typedef struct {
    bool known; // from a code object
    unsigned arch;
    uint64_t registers, scalar_registers, shared_bytes;
    uint64_t most_threads;
} KernelNeeds;

// Fails if the code object with that id is there, and is damaged or for another target.
bool find_needs(KernelNeeds *needs, const Dispatch *dispatch, const RocmFolder *folder, uint64_t id,
                const char *kernel_name, Error *error);
