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

static bool lies_within(uint64_t offset, uint64_t bytes, uint64_t size) {
    return offset < size && bytes <= size - offset;
}

uint8_t *machine_reach(Machine *machine, const SassWarp *warp, unsigned lane, Space space,
                       uint64_t address, uint64_t bytes) {
    if (space == SPACE_SHARED)
        return lies_within(address, bytes, machine->shared_bytes) ? warp->block->shared + address
                                                                  : NULL;
    if (space == SPACE_LOCAL)
        return lies_within(address, bytes, machine->stack_bytes)
                   ? warp->local + (size_t)lane * machine->stack_bytes + address
                   : NULL;
    if (!lies_within(address - machine->valid_start, bytes, machine->valid_bytes))
        machine->reach_global(machine, address);
    if (!lies_within(address - machine->valid_start, bytes, machine->valid_bytes))
        return NULL;
    return (uint8_t *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): they are the same
}

Space resolve_generic(uint64_t *address) {
    uint64_t window = *address & ~(uint64_t)(WINDOW_BYTES - 1);
    if (window != SHARED_WINDOW && window != LOCAL_WINDOW)
        return SPACE_GLOBAL;
    *address -= window;
    return window == SHARED_WINDOW ? SPACE_SHARED : SPACE_LOCAL;
}
