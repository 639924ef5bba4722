// What the instructions of any vendor need from their surroundings: memory, and a way to fault.
#pragma once

#include "isa/access_log.h"
#include "isa/matrix/summation.h"
#include "sim/base/bytes.h"
#include "sim/base/text.h"
#include "sim/base/vectors.h"

#include <string.h>

// Generic addresses of the two windows; far from any host or device address.
#define SHARED_WINDOW UINT64_C(0x1f0000000000)
#define LOCAL_WINDOW UINT64_C(0x1f0100000000)

typedef enum {
    FAULT_NONE,
    FAULT_ILLEGAL_ADDRESS,
    FAULT_MISALIGNED_ADDRESS,
    FAULT_ILLEGAL_INSTRUCTION, // one that lanesim does not support
    FAULT_BAD_PC,
    FAULT_TRAP,
    FAULT_ASSERT,
    FAULT_HANG,
} FaultKind;

// Global addresses that are known to be valid, and whose bytes lie `offset` further on.
typedef struct {
    uint64_t start, bytes, offset;
} ValidRange;

enum { RECENT_RANGES = 16 };

typedef struct Machine Machine;

// What is the same for all of the warps that one host thread runs together. Each vendor's own
// begins with this.
struct Machine {
    uint32_t shared_bytes, stack_bytes;
    // A kernel's own shared memory lies from `shared_start` up to `shared_bytes`. Of the reserved
    // bytes below it, only the first `system_shared_bytes` are valid, and only on the general path.
    uint32_t shared_start, system_shared_bytes;
    uint32_t instruction_count, cluster_blocks;
    uint64_t core_clock;

    ValidRange valid; // `reach_global` moves it to the allocation that holds `address`, if any does
    void (*reach_global)(Machine *machine, uint64_t address);

    StoreBuffer *store_buffer; // takes the stores to global memory, unless it is NULL
    bool skips_arithmetic;     // MMAs and copies of tensors then only say what they would do
    unsigned gpu_arch;         // which decides how MMAs add, and may be newer than the code's
    bool sums_on_host;         // MMAs then add as the host does

    // Set by whatever could end a wait: a change to memory, a look at the clock, a system call.
    // Stores compare old and new only while it is clear.
    bool disturbed;

    void *owner; // for the functions that it is given

    FaultKind fault;
    unsigned fault_lane;
    Text fault_text;

    AccessLog *access_log; // NULL unless its user wants one

    ValidRange recent[RECENT_RANGES]; // see reach_global_again
};

// Only the first fault is kept.
void machine_fault(Machine *machine, FaultKind kind, unsigned lane, const char *format, ...)
    PRINTF_LIKE(4);
// The fault of an access that is out of bounds, or else not `aligned`.
void refuse_access(Machine *machine, unsigned lane, Space space, uint64_t address, uint64_t bytes,
                   bool aligned);

// Adds one lane's store of up to 32 bytes to the access log. It also does the store, so that the
// next lane's is compared with it.
void machine_touch_store(Machine *machine, Touch touch, uint8_t *place, const void *value);

static inline Summation machine_summation(const Machine *machine, Element input,
                                          bool is_scaled_fp4) {
    return summation_of(machine->gpu_arch, input, is_scaled_fp4, machine->sums_on_host);
}

INLINED bool lies_within(uint64_t offset, uint64_t bytes, uint64_t size) {
    return offset < size && bytes <= size - offset;
}

INLINED bool lies_in_shared(const Machine *machine, uint64_t offset, uint64_t bytes) {
    return lies_within(offset, bytes,
                       offset >= machine->shared_start ? machine->shared_bytes
                                                       : machine->system_shared_bytes);
}

// NULL if the bytes are not all there.
INLINED uint8_t *reach_global_bytes(Machine *machine, uint64_t address, uint64_t bytes) {
    if (!lies_within(address - machine->valid.start, bytes, machine->valid.bytes))
        machine->reach_global(machine, address + bytes - (bytes != 0));
    if (!lies_within(address - machine->valid.start, bytes, machine->valid.bytes))
        return NULL;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is the design
    return (uint8_t *)(uintptr_t)(address + machine->valid.offset);
}

// The same, for an instruction that will probably reach the allocation that it did the last time.
// `ordinal` tells it from those near it.
INLINED uint8_t *reach_global_again(Machine *machine, unsigned ordinal, uint64_t address,
                                    uint64_t bytes) {
    ValidRange *recent = &machine->recent[ordinal % RECENT_RANGES];
    if (!lies_within(address - recent->start, bytes, recent->bytes)) {
        if (!reach_global_bytes(machine, address, bytes))
            return NULL;
        *recent = machine->valid;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is the design
    return (uint8_t *)(uintptr_t)(address + recent->offset);
}

// Each allocation must then be looked up again.
static inline void forget_valid_ranges(Machine *machine) {
    machine->valid.bytes = 0;
    memset(machine->recent, 0, sizeof machine->recent);
}

// `from` may be in any space.
INLINED void read_memory(const Machine *machine, void *to, const uint8_t *from, size_t bytes) {
    memmove(to, from, bytes);
    if (store_buffer_may_cover(machine->store_buffer, (uintptr_t)from, bytes))
        store_buffer_overlay(machine->store_buffer, to, from, bytes);
}

INLINED void write_memory(const Machine *machine, bool is_global, uint8_t *to, const void *from,
                          size_t bytes) {
    if (is_global && machine->store_buffer)
        store_buffer_write(machine->store_buffer, to, from, bytes);
    else
        memmove(to, from, bytes);
}

// Of up to eight bytes.
INLINED uint64_t read_number(const Machine *machine, const uint8_t *from, unsigned bytes) {
    uint64_t value = load_little_endian(from, bytes);
    if (store_buffer_may_cover(machine->store_buffer, (uintptr_t)from, bytes))
        store_buffer_overlay(machine->store_buffer, &value, from, bytes);
    return value;
}

INLINED void write_number(const Machine *machine, bool is_global, uint8_t *to, uint64_t value,
                          unsigned bytes) {
    if (is_global && machine->store_buffer)
        store_buffer_write(machine->store_buffer, to, &value, bytes);
    else
        store_little_endian(to, value, bytes);
}

// The space that a generic address is in.
INLINED Space window_of(uint64_t address) {
    uint64_t window = address & ~(uint64_t)UINT32_MAX;
    return window == SHARED_WINDOW  ? SPACE_SHARED
           : window == LOCAL_WINDOW ? SPACE_LOCAL
                                    : SPACE_GLOBAL;
}
