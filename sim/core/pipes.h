// Which pipe an instruction takes on a given GPU, for how long, and when its result is ready.
#pragma once

#include "sim/core/program.h"

void assign_pipes(Op *op, const Config *config, unsigned lanes);

// How long the addresses and data of an access take to reach shared memory, if that is a limit.
Cycle shared_store_cycles(const Config *config, const Instruction *instruction, unsigned lanes);
// Multiply-adds a cycle in an SM.
uint64_t tensor_rate(const Config *config, MmaType type);
