// The functions that device code gets from the driver. Arguments start at R4, as does the result.
#include "isa/sass/routines.h"
#include "sim/exec/printf.h"
#include "sim/exec/sass/running.h"

#include <inttypes.h>
#include <string.h>

enum { FIRST_ARGUMENT = 4, WORDS_IN_REGISTERS = 12, LONGEST_STRING = 1 << 20 };

// NULL after a fault.
static uint8_t *reach_generic(Machine *machine, const SassWarp *warp, unsigned lane,
                              uint64_t address, size_t bytes) {
    uint64_t offset = address;
    Space space = resolve_generic(warp, &offset);
    uint8_t *found = machine_reach(machine, warp, lane, space, offset, bytes);
    if (!found)
        machine_fault(machine, FAULT_ILLEGAL_ADDRESS, lane,
                      "the function was given the out-of-bounds address 0x%" PRIx64, address);
    return found;
}

static bool read_generic(Machine *machine, const SassWarp *warp, unsigned lane, uint64_t address,
                         void *out, size_t bytes) {
    const uint8_t *found = reach_generic(machine, warp, lane, address, bytes);
    if (found)
        memcpy(out, found, bytes);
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
    device_printf(text_string(&format), &arguments.base, &text);
    if (!machine->fault)
        fwrite(text_string(&text), 1, text.count, executor->request.printed);
    text_free(&text);
    text_free(&format);
    return arguments.taken;
}

typedef struct {
    DeviceCall base;
    Machine *machine;
    const SassWarp *warp;
    unsigned lane;
} LaneCall;

static void write_generic(const DeviceCall *base, uint64_t address, const void *data,
                          size_t bytes) {
    const LaneCall *call = (const LaneCall *)base;
    uint8_t *found = reach_generic(call->machine, call->warp, call->lane, address, bytes);
    if (found)
        memcpy(found, data, bytes);
}

static const Kernel *find_kernel(const DeviceCall *base, uint64_t address) {
    const SassModule *module =
        ((SassExecutor *)executor_behind(((const LaneCall *)base)->machine))->module;
    for (size_t i = 0; i < module->kernels.count; i++) {
        if (module_code_address(module, module->kernels.items[i].symbol->section, 0) == address)
            return &module->base.kernels.items[i];
    }
    return NULL;
}

static uint64_t call_runtime(LaneCall *call) {
    const Executor *executor = executor_behind(call->machine);
    const SassWarp *warp = call->warp;
    const uint32_t *at = warp->block->position;
    call->base.block = block_number(&executor->base.launch, (Dim3){at[0], at[1], at[2]});
    call->base.thread = warp->index * SASS_LANES + call->lane;
    for (unsigned i = 0; i < WORDS_IN_REGISTERS; i++)
        call->base.words[i] = warp->registers[FIRST_ARGUMENT + i][call->lane];
    // The rest are on the stack, which for most calls ends sooner.
    for (unsigned i = WORDS_IN_REGISTERS; i < DEVICE_CALL_WORDS; i++) {
        uint64_t offset =
            warp->registers[STACK_POINTER][call->lane] + (i - WORDS_IN_REGISTERS) * WORD_BYTES;
        const uint8_t *word =
            machine_reach(call->machine, warp, call->lane, SPACE_LOCAL, offset, WORD_BYTES);
        call->base.words[i] = word ? (uint32_t)load_little_endian(word, WORD_BYTES) : 0;
    }
    DeviceRuntime runtime = executor->request.runtime;
    return runtime.call(runtime.context, runtime.job, &call->base);
}

static uint64_t call_for_lane(LaneCall *call, SystemFunction function) {
    Machine *machine = call->machine;
    const SassWarp *warp = call->warp;
    unsigned lane = call->lane;
    const Executor *executor = executor_behind(machine);
    if (function >= SYSTEM_DEVICE_CALLS)
        return call_runtime(call);
    if (function == SYSTEM_PRINTF)
        return print(machine, warp, lane);
    if (function == SYSTEM_MALLOC)
        return heap_allocate(executor->memory, executor->request.heap_bytes,
                             argument(warp, lane, 0), 1);
    if (function == SYSTEM_FREE)
        heap_free(machine, lane, argument(warp, lane, 0));
    else if (function == SYSTEM_SET_CONDITION) // a condition's handle is the address of its value
        write_generic(&call->base, argument(warp, lane, 0),
                      &warp->registers[FIRST_ARGUMENT + 2][lane], WORD_BYTES);
    else
        fail_assertion(machine, warp, lane);
    return 0;
}

static const char own_stream_suffix[] = "_ptsz";

SystemFunction find_system_function(const char *name) {
    static const char *const names[SYSTEM_COUNT] = {
        "vprintf", "malloc", "free", "__assertfail", "cudaGraphSetConditional",
#define DEVICE_CALL(id, name) name,
#include "sim/exec/device_calls.def"
#undef DEVICE_CALL
    };
    SystemFunction function = 0;
    for (; function < SYSTEM_COUNT; function++) {
        const char *rest =
            starts_with(name, names[function]) ? name + strlen(names[function]) : "?";
        if (!*rest || (function >= SYSTEM_DEVICE_CALLS && strcmp(rest, own_stream_suffix) == 0))
            break;
    }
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
        LaneCall call = {{.kind = (DeviceCallKind)(function - SYSTEM_DEVICE_CALLS),
                          .has_own_stream = ends_with(name, own_stream_suffix),
                          .write = write_generic,
                          .find_kernel = find_kernel},
                         machine,
                         warp,
                         (unsigned)lane};
        uint64_t result = machine->fault ? 0 : call_for_lane(&call, function);
        warp->registers[FIRST_ARGUMENT][lane] = (uint32_t)result;
        warp->registers[FIRST_ARGUMENT + 1][lane] = (uint32_t)(result >> 32);
    }
    return true;
}
