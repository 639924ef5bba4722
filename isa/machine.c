#include "isa/machine.h"

#include "isa/arch.h"
#include "isa/record_operands.h"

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
    if (!machine->access_log)
        return;
    machine->access_log->fault = text_string(&machine->fault_text);
    machine->access_log->refused = (Touch){.lane = (uint8_t)lane};
    machine->access_log->is_out_of_bounds = kind == FAULT_ILLEGAL_ADDRESS;
}

// How far an address lies below the kernel's own shared memory, or 0 if it is not just below. An
// offset that would be negative has wrapped round, and a generic one has left the window.
static uint64_t distance_below_shared(const Machine *machine, Space space, uint64_t address) {
    enum { FARTHEST = 1 << 16 };
    uint64_t mask = isa_of(machine->gpu_arch) == ISA_SASS ? SHARED_OFFSET_MASK : UINT32_MAX;
    uint64_t distance = space == SPACE_SHARED   ? (machine->shared_start - address) & mask
                        : space == SPACE_GLOBAL ? SHARED_WINDOW + machine->shared_start - address
                                                : 0;
    return distance <= FARTHEST ? distance : 0;
}

void refuse_access(Machine *machine, unsigned lane, Space space, uint64_t address, uint64_t bytes,
                   bool aligned) {
    bool is_first = !machine->fault;
    uint64_t below = aligned ? distance_below_shared(machine, space, address) : 0;
    if (below)
        machine_fault(machine, FAULT_ILLEGAL_ADDRESS, lane,
                      "out-of-bounds %" PRIu64 "-byte access, %" PRIu64
                      " byte%s below the block's shared memory (a negative index?)",
                      bytes, below, below == 1 ? "" : "s");
    else
        machine_fault(machine, aligned ? FAULT_ILLEGAL_ADDRESS : FAULT_MISALIGNED_ADDRESS, lane,
                      "%s %" PRIu64 "-byte access to %s address 0x%" PRIx64 "%s",
                      aligned ? "out-of-bounds" : "misaligned", bytes, space_name(space), address,
                      aligned && space == SPACE_LOCAL ? " (a stack overflow?)" : "");
    if (machine->access_log && is_first)
        machine->access_log->refused = (Touch){.address = address,
                                               .bytes = (uint32_t)bytes,
                                               .lane = (uint8_t)lane,
                                               .space = (uint8_t)space};
}

void machine_touch_store(Machine *machine, Touch touch, uint8_t *place, const void *value) {
    AccessLog *log = machine->access_log;
    bool is_buffered = touch.space == SPACE_GLOBAL && machine->store_buffer;
    uint8_t old[32];
    read_memory(machine, old, place, touch.bytes);
    touch.is_silent = memcmp(old, value, touch.bytes) == 0;
    machine->disturbed |= !touch.is_silent;
    if (is_buffered) {
        store_buffer_overlay(&log->uncommitted, old, place, touch.bytes);
        store_buffer_write(&log->uncommitted, place, value, touch.bytes);
        touch.is_silent = memcmp(old, value, touch.bytes) == 0;
    }
    write_memory(machine, is_buffered, place, value, touch.bytes);
    access_log_add(log, touch);
}
