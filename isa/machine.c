#include "isa/machine.h"

#include <inttypes.h>

void machine_fault(Machine *machine, FaultKind kind, unsigned lane, const char *format, ...) {
    if (machine->fault)
        return;
    machine->fault = kind;
    machine->fault_lane = lane;
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&machine->fault_text, format, arguments);
    va_end(arguments);
}

void refuse_access(Machine *machine, unsigned lane, Space space, uint64_t address, uint64_t bytes,
                   bool aligned) {
    machine_fault(machine, aligned ? FAULT_ILLEGAL_ADDRESS : FAULT_MISALIGNED_ADDRESS, lane,
                  "%s %" PRIu64 "-byte access to %s address 0x%" PRIx64 "%s",
                  aligned ? "out-of-bounds" : "misaligned", bytes, space_name(space), address,
                  aligned && space == SPACE_LOCAL ? " (a stack overflow?)" : "");
}
