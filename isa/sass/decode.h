// From a SASS opcode to the neutral properties of an instruction.
#pragma once

#include "isa/instruction.h"
#include "isa/sass/encoding.h"

enum { SASS_LANES = 32, STACK_POINTER = 1 };

// Fills in all that follows from `instruction->opcode`. Returns NULL, or why the opcode cannot be
// simulated; the instruction is then left as plain ALU work.
const char *sass_decode(Instruction *instruction);

// Adds what follows from its control bits too.
void sass_decode_waits(Instruction *instruction, unsigned arch);

// A trace stores only the opcode, so what else is found out about an instruction is added to that
// as a modifier of our own.
#define MARK_MBARRIER "MBARRIER" // a store that sets up mbarriers
#define MARK_UNTRACED "UNTRACED" // its records lack the operands that it needs
void sass_mark(Instruction *instruction, const char *mark);

// Of a block barrier, from its text. One in a register may be any.
unsigned sass_highest_barrier(const Instruction *instruction);

// The distance from `pc` to the next instruction in code for sm_`arch`.
uint8_t sass_instruction_size(unsigned arch, uint64_t pc);
