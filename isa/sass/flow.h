// The control flow of a SASS instruction, from as much of its text as is known.
#pragma once

#include "isa/flow.h"
#include "isa/instruction.h"

// The result refers to the instruction's text.
Flow sass_flow(const Instruction *instruction, unsigned arch);
