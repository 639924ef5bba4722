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

uint32_t pack_control(Control control) {
    return control.stall | (uint32_t)control.yield << 4 | (uint32_t)control.write_barrier << 5 |
           (uint32_t)control.read_barrier << 8 | (uint32_t)control.wait_mask << 11 |
           (uint32_t)control.reuse << 17;
}

Control unpack_control(uint64_t bits) {
    return (Control){.stall = bits & 15,
                     .yield = (bits >> 4) & 1,
                     .write_barrier = (bits >> 5) & 7,
                     .read_barrier = (bits >> 8) & 7,
                     .wait_mask = (bits >> 11) & 63,
                     .reuse = (bits >> 17) & 15};
}
