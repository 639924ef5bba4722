// A stream's writes of single words, and its waits for them.
#include "sim/base/bytes.h"
#include "sim/driver/memory.h"

#include <string.h>

enum { WAIT_AT_LEAST, WAIT_EQUAL, WAIT_AND, WAIT_NOR, FLAG_FLUSH = 1 << 30, MOST_STEPS = 256 };

typedef struct {
    const Device *device;
    uint64_t ignored_bits; // of the words that it waits for
    unsigned count, done;
    MemoryOperation steps[];
} Batch;

// 0 for a step that touches no word.
static unsigned width_of(const MemoryOperation *step) {
    return step->kind == MEMORY_WAIT_32 || step->kind == MEMORY_WRITE_32   ? 4
           : step->kind == MEMORY_WAIT_64 || step->kind == MEMORY_WRITE_64 ? 8
                                                                           : 0;
}

static bool is_wait(const MemoryOperation *step) {
    return step->kind == MEMORY_WAIT_32 || step->kind == MEMORY_WAIT_64;
}

static bool holds(const MemoryOperation *step, uint64_t word) {
    unsigned bits = 8 * width_of(step);
    uint64_t value = step->value & low_bits(bits);
    switch (step->flags) {
    case WAIT_EQUAL:
        return word == value;
    case WAIT_AND:
        return (word & value) != 0;
    case WAIT_NOR:
        return (word | value) != low_bits(bits);
    default: // The comparison is cyclic.
        return !((word - value) >> (bits - 1) & 1);
    }
}

static CallOutcome take_steps(void *data, Job *job) {
    Batch *batch = data;
    (void)job;
    for (; batch->done < batch->count; batch->done++) {
        const MemoryOperation *step = &batch->steps[batch->done];
        unsigned width = width_of(step);
        if (!width)
            continue;
        uint8_t *word = device_bytes_at(batch->device->memory, step->address);
        Checker *checker = system_checker(batch->device->system);
        if (checker)
            checker_initialise(checker, step->address, width);
        if (!is_wait(step))
            store_little_endian(word, step->value, width);
        else if (!holds(step, load_little_endian(word, width) & ~batch->ignored_bits))
            return CALL_POLL;
    }
    return CALL_DONE;
}

Command memory_operations_command(Driver *driver, const MemoryOperation *steps, unsigned count) {
    size_t bytes = sizeof(Batch) + count * sizeof *steps;
    Batch *batch = allocate(1, bytes);
    batch->device = &driver->device;
    batch->count = count;
    memcpy(batch->steps, steps, count * sizeof *steps);
    return (Command){.kind = COMMAND_CALL,
                     .name = "a wait for a value in memory",
                     .call = take_steps,
                     .is_handshake = true,
                     .data = (uint8_t *)batch,
                     .data_bytes = bytes};
}

MemoryOperation *memory_operations_of(const Command *command, unsigned *count) {
    Batch *batch = (void *)command->data;
    *count = batch->count;
    return batch->steps;
}

static Status check_step(Caller *caller, const MemoryOperation *step) {
    unsigned width = width_of(step);
    if (step->kind == MEMORY_FLUSH || (is_wait(step) && step->flags & FLAG_FLUSH))
        return not_supported(caller, "flushing another device's writes");
    if (!width)
        return ok_if(step->kind == MEMORY_BARRIER, STATUS_BAD_VALUE);
    return ok_if(step->flags <= (is_wait(step) ? WAIT_NOR : 1) && step->address % width == 0 &&
                     device_find(caller->driver->device.memory, step->address),
                 STATUS_BAD_VALUE);
}

Operation memory_operations(Caller *caller, const MemoryOperation *steps, unsigned count) {
    Status status = ok_if(steps && count && count <= MOST_STEPS, STATUS_BAD_VALUE);
    for (unsigned i = 0; !status && i < count; i++)
        status = check_step(caller, &steps[i]);
    if (status)
        return failed_operation(status);
    return (Operation){.kind = NODE_MEMORY_OPERATIONS,
                       .command = memory_operations_command(caller->driver, steps, count)};
}

Operation word_operation(Caller *caller, MemoryOperation step, uint64_t mask) {
    Operation operation = memory_operations(caller, &step, 1);
    if (!operation.status)
        ((Batch *)(void *)operation.command.data)->ignored_bits = ~mask;
    return operation;
}
