#include "isa/instruction.h"

#include <assert.h>
#include <stdlib.h>

void operands_add(Operands *operands, Operand operand) {
    assert(operands->count < MAX_OPERANDS);
    operands->items[operands->count++] = operand;
}

void instruction_free(Instruction *instruction) {
    free(instruction->opcode);
    free(instruction->text);
}

const char *unit_name(Unit unit) {
    static const char *const names[] = {
#define UNIT(id, name, runs) name,
#include "isa/units.def"
#undef UNIT
    };
    return names[unit];
}

const char *space_name(Space space) {
    static const char *const names[] = {"none", "global", "shared", "local", "constant", "generic"};
    return names[space];
}
