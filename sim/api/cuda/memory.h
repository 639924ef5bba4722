// Allocating memory of every kind.
#pragma once

#include "sim/api/cuda/runtime.h"

void free_all_memory(Runtime *runtime);

CudaError allocate_memory(Runtime *runtime, void **pointer, size_t bytes, MemoryKind kind);

// `kinds` has a bit for each kind of memory that the call may free.
CudaError release_memory(Runtime *runtime, const void *pointer, uint64_t kinds);

bool is_graph_allocation(const Runtime *runtime, const void *pointer);
