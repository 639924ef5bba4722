// Allocating memory of every kind.
#pragma once

#include "sim/runtime/cuda/runtime.h"

void free_all_memory(Runtime *runtime);
