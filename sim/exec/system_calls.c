// The functions that device code gets from the driver. Arguments start at R4, as does the result.
#include "sim/exec/running.h"

#include <inttypes.h>
#include <string.h>

enum { FIRST_ARGUMENT = 4, LONGEST_STRING = 1 << 20 };

bool read_generic(Machine *machine, const SassWarp *warp, unsigned lane, uint64_t address,
                  void *out, size_t bytes) {
    uint64_t offset = address;
    Space space = resolve_generic(warp, &offset);
    const uint8_t *found = machine_reach(machine, warp, lane, space, offset, bytes);
    if (found)
        memcpy(out, found, bytes);
    else
        machine_fault(machine, FAULT_ILLEGAL_ADDRESS, lane,
                      "the function was given the out-of-bounds address 0x%" PRIx64, address);
    return found != NULL;
}

bool read_generic_string(Machine *machine, const SassWarp *warp, unsigned lane, uint64_t address,
                         Text *text) {
    for (uint64_t i = 0; i < LONGEST_STRING; i++) {
        char next = 0;
        if (!read_generic(machine, warp, lane, address + i, &next, 1))
            return false;
        if (!next)
            break;
        text_add(text, "%c", next);
    }
    return true;
}

// Counted in pairs of registers.
static uint64_t argument(const SassWarp *warp, unsigned lane, unsigned pair) {
    unsigned low = FIRST_ARGUMENT + 2 * pair;
    return (uint64_t)warp->registers[low + 1][lane] << 32 | warp->registers[low][lane];
}

static void fail_assertion(Machine *machine, const SassWarp *warp, unsigned lane) {
    Text condition = {0};
    Text file = {0};
    if (read_generic_string(machine, warp, lane, argument(warp, lane, 0), &condition) &&
        read_generic_string(machine, warp, lane, argument(warp, lane, 1), &file))
        machine_fault(machine, FAULT_ASSERT, lane, "%s:%u: Assertion `%s` failed",
                      text_string(&file), (unsigned)argument(warp, lane, 2),
                      text_string(&condition));
    text_free(&condition);
    text_free(&file);
}

static void free_memory(Machine *machine, unsigned lane, uint64_t address) {
    DeviceMemory *memory = executor_of(machine)->memory;
    const Allocation *allocation = device_find(memory, address);
    machine->valid_bytes = 0;
    if (address &&
        !(allocation && allocation->kind == MEMORY_HEAP && device_release(memory, address)))
        machine_fault(machine, FAULT_ILLEGAL_ADDRESS, lane,
                      "free was given 0x%" PRIx64 ", which malloc did not return", address);
}

static uint64_t call_for_lane(Machine *machine, SystemFunction function, const SassWarp *warp,
                              unsigned lane) {
    Executor *executor = executor_of(machine);
    uint64_t first = argument(warp, lane, 0);
    Text text = {0};
    uint64_t result = 0;
    if (function == SYSTEM_PRINTF) {
        result = device_printf(machine, warp, lane, first, argument(warp, lane, 1), &text);
        fwrite(text_string(&text), 1, text.count, executor->request.printed);
        text_free(&text);
    } else if (function == SYSTEM_MALLOC) {
        uint64_t used = device_bytes_of(executor->memory, MEMORY_HEAP);
        bool fits =
            first <= executor->request.heap_bytes - min_u64(used, executor->request.heap_bytes);
        result = fits ? device_allocate(executor->memory, first, MEMORY_HEAP) : 0;
    } else if (function == SYSTEM_FREE) {
        free_memory(machine, lane, first);
    } else {
        fail_assertion(machine, warp, lane);
    }
    return result;
}

bool call_system(Machine *machine, uint64_t address, SassWarp *warp, uint32_t lanes) {
    static const char *const names[SYSTEM_COUNT] = {"vprintf", "malloc", "free", "__assertfail"};
    const char *name = module_undefined_at(executor_of(machine)->request.kernel->module, address);
    if (!name)
        return false;
    machine->disturbed = true;
    SystemFunction function = 0;
    while (function < SYSTEM_COUNT && strcmp(name, names[function]) != 0)
        function++;
    if (function == SYSTEM_COUNT)
        machine_fault(machine, FAULT_ILLEGAL_INSTRUCTION, lowest_bit(lanes),
                      "the device function %s is not supported", name);
    FOR_EACH_BIT(lane, lanes) {
        uint64_t result =
            machine->fault ? 0 : call_for_lane(machine, function, warp, (unsigned)lane);
        warp->registers[FIRST_ARGUMENT][lane] = (uint32_t)result;
        warp->registers[FIRST_ARGUMENT + 1][lane] = (uint32_t)(result >> 32);
    }
    return true;
}
