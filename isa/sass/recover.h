// Recovers an instruction's operands from the little that an NVBit trace lists: the first register
// of each operand, with only the very first operand ever called a destination, and no predicates
// or constants.
#pragma once

#include "isa/instruction.h"

enum { MAX_LISTED_REGISTERS = 10 };

typedef struct {
    Operands registers; // in order, each with a count of 1, or 0 for a zero register
    bool first_is_destination;
    unsigned arch;
} ListedRegisters;

// Sets the writes, reads and constant operand of an instruction that has been decoded.
void sass_recover_operands(Instruction *instruction, const ListedRegisters *listed);
