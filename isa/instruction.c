#include "isa/instruction.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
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
    static const char *const names[] = {"none",     "global",  "shared", "local",
                                        "constant", "generic", "tensor", "lanes"};
    return names[space];
}

Label label_lanes(LaneMask lanes) {
    Label label = {""};
    size_t length = 0;
    for (LaneMask left = lanes; left && length < sizeof label.text / 2;
         left &= left + (left & -left)) {
        unsigned first = lowest_bit(left);
        unsigned last = first + count_bits(left & ~(left + (left & -left))) - 1;
        length +=
            (size_t)snprintf(label.text + length, sizeof label.text - length,
                             last > first ? "%s%u-%u" : "%s%u", length ? ", " : "", first, last);
    }
    if (length >= sizeof label.text / 2)
        snprintf(label.text, sizeof label.text, "0x%08" PRIx64, lanes);
    return label;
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
