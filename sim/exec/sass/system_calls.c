// The functions that device code gets from the driver. Arguments start at R4, as does the result.
#include "isa/sass/routines.h"
#include "sim/exec/printf.h"
#include "sim/exec/sass/running.h"

#include <inttypes.h>
#include <string.h>

enum { FIRST_ARGUMENT = 4, LONGEST_STRING = 1 << 20 };

static bool read_generic(Machine *machine, const SassWarp *warp, unsigned lane, uint64_t address,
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

static bool read_generic_string(Machine *machine, const SassWarp *warp, unsigned lane,
                                uint64_t address, Text *text) {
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

// They lie in a buffer, each aligned to its size.
typedef struct {
    PrintArguments base;
    Machine *machine;
    const SassWarp *warp;
    unsigned lane;
    uint64_t next;
    unsigned taken;
} Arguments;

static uint64_t take_number(PrintArguments *base, unsigned size) {
    Arguments *arguments = (Arguments *)base;
    uint64_t value = 0;
    arguments->next = round_up(arguments->next, size);
    read_generic(arguments->machine, arguments->warp, arguments->lane, arguments->next, &value,
                 size);
    arguments->next += size;
    arguments->taken++;
    return value;
}

static void take_string(PrintArguments *base, Text *string) {
    const Arguments *arguments = (Arguments *)base;
    uint64_t address = take_number(base, sizeof address);
    if (address)
        read_generic_string(arguments->machine, arguments->warp, arguments->lane, address, string);
    else
        text_add(string, "(null)");
}

// Returns how many arguments it took.
static unsigned print(Machine *machine, const SassWarp *warp, unsigned lane) {
    const Executor *executor = executor_behind(machine);
    Arguments arguments = {{take_number, take_string}, machine, warp, lane,
                           argument(warp, lane, 1),    0};
    Text format = {0};
    Text text = {0};
    read_generic_string(machine, warp, lane, argument(warp, lane, 0), &format);
    device_printf(text_string(&format), &arguments.base, executor->request.print_locale, &text);
    if (!machine->fault)
        fwrite(text_string(&text), 1, text.count, executor->request.printed);
    text_free(&text);
    text_free(&format);
    return arguments.taken;
}

static uint64_t call_for_lane(Machine *machine, SystemFunction function, const SassWarp *warp,
                              unsigned lane) {
    if (function == SYSTEM_PRINTF)
        return print(machine, warp, lane);
    if (function == SYSTEM_MALLOC)
        return heap_allocate(executor_behind(machine), argument(warp, lane, 0), 1);
    if (function == SYSTEM_FREE)
        heap_free(machine, lane, argument(warp, lane, 0));
    else
        fail_assertion(machine, warp, lane);
    return 0;
}

SystemFunction find_system_function(const char *name) {
    static const char *const names[SYSTEM_COUNT] = {"vprintf", "malloc", "free", "__assertfail"};
    SystemFunction function = 0;
    while (function < SYSTEM_COUNT && strcmp(name, names[function]) != 0)
        function++;
    return function;
}

bool call_system(Machine *machine, uint64_t address, SassWarp *warp, uint32_t lanes) {
    const SassExecutor *executor = (SassExecutor *)executor_behind(machine);
    const char *name = module_undefined_at(executor->module, address);
    if (!name || sass_has_routine(name))
        return false;
    machine->disturbed = true;
    if (!may_call_host(machine))
        return true;
    SystemFunction function = find_system_function(name);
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
