#include "isa/sass/semantics/signals.h"
#include "sim/base/demangle.h"
#include "sim/exec/running.h"

#include <inttypes.h>
#include <string.h>

enum { DEFAULT_STACK_BYTES = 1024, STACK_ALIGNMENT = 32 };

static void reach_global(Machine *machine, uint64_t address) {
    Executor *executor = executor_of(machine);
    Allocation found = device_reach(executor->memory, address, executor->request.allows_overruns);
    executor->watch.reads_host_memory |= found.kind == MEMORY_PINNED ||
                                         found.kind == MEMORY_MANAGED ||
                                         found.kind == MEMORY_REGISTERED;
    machine->valid_start = found.address;
    machine->valid_bytes = found.bytes;
}

static uint64_t pc_of_address(const Machine *machine, uint64_t address) {
    ARRAY_FOR_EACH(const ListedFunction, function, &executor_of(machine)->code->listing.functions) {
        uint64_t offset = address - code_address(function->section, 0);
        if (offset / SASS_INSTRUCTION_BYTES < function->count)
            return (uint64_t)function->first * SASS_INSTRUCTION_BYTES + offset;
    }
    return UINT64_MAX;
}

static uint64_t address_of_pc(const Machine *machine, uint64_t pc) {
    ARRAY_FOR_EACH(const ListedFunction, function, &executor_of(machine)->code->listing.functions) {
        uint64_t offset = pc - (uint64_t)function->first * SASS_INSTRUCTION_BYTES;
        if (offset / SASS_INSTRUCTION_BYTES < function->count)
            return code_address(function->section, offset);
    }
    return UINT64_MAX;
}

static bool peek(SourceWarp *warp, Path *path) {
    const SassWarp *state = &warp->state;
    bool blocked = state->hold ? warp_is_blocked(state) : state->at_barrier;
    *path = (Path){state->paths[0].next, state->paths[0].lanes, blocked, state->gives_way};
    return state->live && !warp->executor->machine.base.fault;
}

static void describe_wait(const SourceWarp *warp, Text *text) {
    const Instruction *last = &warp->executor->code->listing.instructions[warp->last_instruction];
    text_add(text, ", at PC 0x%04" PRIx64 " (%s): ", last->pc, last->text);
    describe_blocked_warp(&warp->state, text);
}

static void report_fault(const Executor *executor, const SassWarp *warp, uint32_t index) {
    const Machine *machine = &executor->machine.base;
    const Launch *launch = &executor->base.launch;
    const Instruction *instruction = &launch->code.items[index];
    const uint32_t *block = warp->block->position;
    Error *error = executor->base.error;
    char *name = demangle_short(launch->mangled);
    error_set(
        error, NOWHERE,
        "kernel %" PRIu64 " (%.160s), block (%u,%u,%u), thread %s: %s\n  at PC 0x%04" PRIx64 ": %s",
        launch->id, name, block[0], block[1], block[2],
        label_dim3(position_in(launch->block, warp->index * SASS_LANES + machine->fault_lane)).text,
        text_string(&machine->fault_text), instruction->pc, instruction->text);
    if (instruction->line)
        text_add(&error->message, " (source line %u)", instruction->line);
    free(name);
    error->kind = machine->fault == FAULT_ILLEGAL_INSTRUCTION ? ERROR_INPUT : ERROR_SIMULATION;
}

// The warp has run `count` more instructions. The last had `index`, and `lanes` were at it.
static void account(SourceWarp *warp, uint64_t count, uint32_t index, uint32_t lanes) {
    Executor *executor = warp->executor;
    Machine *machine = &executor->machine.base;
    const SassWarp *state = &warp->state;
    warp->last_instruction = index;
    warp->executed += count;
    executor->executed += count;
    if (state->live && state->paths[0].next >= machine->instruction_count)
        machine_fault(machine, FAULT_BAD_PC, lowest_bit(state->live),
                      "it runs off the end of its code");
    if (warp->executed == executor->request.max_instructions)
        machine_fault(machine, FAULT_HANG, lowest_bit(lanes),
                      "its warp has run %s instructions, and so past --max-cycles",
                      label_count(warp->executed).text);
    if (executor->executed >= executor->watch.due && spins_for_ever(warp))
        machine_fault(machine, FAULT_HANG, lowest_bit(lanes),
                      "it will spin for ever: every running warp is in a loop that changes "
                      "nothing, or waits for one that is");
    if (machine->fault)
        report_fault(executor, state, index);
}

static void issue(SourceWarp *warp, Cycle now, Record *record) {
    Executor *executor = warp->executor;
    SassWarp *state = &warp->state;
    record->instruction = state->paths[0].next;
    record->active = state->paths[0].lanes;
    record->guard = record->addresses.lanes = record->operand_count = 0;
    if (executor->machine.base.fault)
        return;
    state->hold = NOT_HELD;
    Step step = {.operation = &executor->code->operations[record->instruction],
                 .machine = &executor->machine.base,
                 .warp = state,
                 .now = now,
                 .addresses = &record->addresses,
                 .operands = record->operands};
    operation_run(&step);
    record->guard = step.lanes;
    record->operand_count = step.operand_count;
    account(warp, 1, record->instruction, (uint32_t)record->active);
}

VECTORISED static uint64_t fast_forward(SourceWarp *warp, Cycle now, uint64_t most,
                                        Tally *tallies) {
    Executor *executor = warp->executor;
    Machine *machine = &executor->machine.base;
    const Operation *operations = executor->code->operations;
    const SassWarp *state = &warp->state;
    if (executor->request.max_instructions)
        most = min_u64(most, executor->request.max_instructions - warp->executed);
    if (executor->watch.checking && !is_known_to_loop(warp))
        most = 1; // each of its states must be seen
    warp->state.hold = NOT_HELD;
    uint64_t operands[MAX_RECORD_OPERANDS];
    Step step = {.machine = machine, .warp = &warp->state, .now = now, .operands = operands};
    for (uint32_t index = state->paths[0].next;;) {
        uint32_t active = state->paths[0].lanes;
        step.operation = &operations[index];
        operation_run(&step);
        tallies[index].executed++;
        tallies[index].active_lanes += (unsigned)__builtin_popcount(active);
        tallies[index].enabled_lanes += (unsigned)__builtin_popcount(step.lanes);
        uint32_t next = state->paths[0].next;
        if (++step.now == now + most || machine->fault ||
            (step.operation->may_stop_warp &&
             (!state->live || state->at_barrier || state->hold || state->gives_way ||
              next >= machine->instruction_count)) ||
            tallies[next].wants_records) {
            account(warp, step.now - now, index, active);
            return step.now - now;
        }
        index = next;
    }
}

static void close_executor(Source *source) {
    Executor *executor = (Executor *)source;
    free_blocks(executor);
    fesetenv(&executor->host_environment);
    device_release(executor->memory, executor->launch_constants);
    text_free(&executor->machine.base.fault_text);
    free(executor->machine.thread_indices);
    source->launch.code.items = NULL; // it belongs to the module
    launch_free(&source->launch);
    free(executor);
}

static Launch describe_launch(const LaunchRequest *request, const LoadedKernel *loaded,
                              const Code *code) {
    const Kernel *kernel = request->kernel;
    return (Launch){
        .mangled = copy_string(kernel->mangled),
        .id = request->id,
        .stream = request->stream,
        .arch = kernel->arch,
        .lanes = SASS_LANES,
        .grid = request->grid,
        .block = request->block,
        .cluster = volume(request->cluster) ? request->cluster : (Dim3){1, 1, 1},
        .registers = kernel->registers,
        .shared_bytes = kernel->static_shared_bytes + request->dynamic_shared_bytes,
        .code_address = code_address(loaded->symbol->section, 0),
        .has_control_bits = true,
        .code = {code->listing.instructions, code->listing.count, code->listing.count},
    };
}

static SassMachine describe_machine(const LaunchRequest *request, const LoadedKernel *loaded,
                                    const Code *code) {
    uint64_t call_stack = !code->makes_calls     ? 0
                          : request->stack_bytes ? request->stack_bytes
                                                 : DEFAULT_STACK_BYTES;
    return (SassMachine){
        .base = {.disturbed = true,
                 .shared_bytes = (uint32_t)round_up((uint64_t)loaded->shared_start +
                                                        request->dynamic_shared_bytes,
                                                    SHARED_GRANULE),
                 .stack_bytes =
                     (uint32_t)round_up(request->kernel->local_bytes + call_stack, STACK_ALIGNMENT),
                 .instruction_count = (uint32_t)code->listing.count,
                 .cluster_blocks = (uint32_t)max_u64(volume(request->cluster), 1),
                 .core_clock = request->core_clock,
                 .reach_global = reach_global},
        .images = request->images,
        .image_count = request->image_count,
        .cancel_cluster = cancel_cluster,
        .pc_of_address = pc_of_address,
        .address_of_pc = address_of_pc,
        .call_system = call_system,
    };
}

static void number_threads(Executor *executor) {
    Dim3 size = executor->request.block;
    unsigned warps = warps_per_block(&executor->base.launch);
    Row(*indices)[3] = require_memory(calloc(max_u64(warps, 1), sizeof *indices));
    for (unsigned thread = 0; thread < warps * SASS_LANES; thread++) {
        Row *axes = indices[thread / SASS_LANES];
        axes[0][thread % SASS_LANES] = thread % size.x;
        axes[1][thread % SASS_LANES] = thread / size.x % size.y;
        axes[2][thread % SASS_LANES] = thread / size.x / size.y;
    }
    executor->machine.thread_indices = indices;
}

Source *executor_open(DeviceMemory *memory, const LaunchRequest *request, Error *error) {
    static const SourceOps ops = {executor_open_block, executor_close_block, peek,         issue,
                                  close_executor,      fast_forward,         describe_wait};
    LoadedKernel *loaded = &request->kernel->module->kernels.items[request->kernel->function];
    const Code *code = code_of(loaded, error);
    if (!code)
        return NULL;
    Executor *executor = NEW(Executor);
    *executor = (Executor){.base = {&ops, describe_launch(request, loaded, code), error,
                                    max_u64(request->resident_blocks, 1), code->cancels_clusters},
                           .machine = describe_machine(request, loaded, code),
                           .request = *request,
                           .memory = memory,
                           .kernel = loaded,
                           .code = code,
                           .watch = {.due = FIRST_SPIN_CHECK}};
    number_threads(executor);
    // The program may have changed the rounding mode, or turned denormals off.
    fegetenv(&executor->host_environment);
    fesetenv(FE_DFL_ENV);
    if (set_up_constants(executor, error))
        return &executor->base;
    close_executor(&executor->base);
    return NULL;
}

FaultKind executor_fault(const Source *source) {
    return ((const Executor *)source)->machine.base.fault;
}
