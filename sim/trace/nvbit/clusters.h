// No header gives the size of a cluster, so it is worked out from where blocks say that they are.
#pragma once

#include "sim/source/source.h"
#include "sim/trace/nvbit/header.h"

// Sets the launch's cluster, reading the start of the kernel's file a second time.
bool nvbit_find_cluster(const char *path, NvbitHeader *header, Error *error);

// A captured shared address has a block's rank in its top byte. Gives it the form that records use.
void localise_shared_addresses(const Launch *launch, uint64_t block, const Instruction *instruction,
                               Record *record);
