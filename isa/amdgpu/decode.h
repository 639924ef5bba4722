// From the text of an AMDGPU instruction to its neutral properties.
#pragma once

#include "isa/instruction.h"

// Fills in all that follows from `instruction->text`. Returns NULL, or why it cannot be simulated;
// the instruction is then left as plain ALU work.
const char *amdgpu_decode(Instruction *instruction);
// A decoded instruction, which owns a copy of the text.
Instruction amdgpu_instruction(const char *text, uint64_t pc, unsigned size, const char **problem);
