#include "isa/sass/semantics/machine.h"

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
