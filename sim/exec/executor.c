#include "sim/base/demangle.h"
#include "sim/exec/running.h"

#include <inttypes.h>

enum { DEFAULT_STACK_BYTES = 1024, STACK_ALIGNMENT = 32 };

static void reach_global(Machine *machine, uint64_t address) {
    Domain *domain = machine->owner;
    const Executor *executor = domain->executor;
    Allocation found = device_reach(executor->memory, address, false);
    Allocation overrun =
        found.bytes ? (Allocation){0} : device_reach(executor->memory, address, true);
    domain->is_past_end = overrun.bytes != 0;
    if (domain->is_past_end && executor->request.allows_overruns) {
        found = overrun;
        domain->went_past_end = true;
    }
    domain->reads_host_memory |= found.kind == MEMORY_PINNED || found.kind == MEMORY_MANAGED ||
                                 found.kind == MEMORY_REGISTERED;
    if (executor->fixed_point && found.bytes && found.kind != MEMORY_LAUNCH)
        reached_add(&domain->reached, found.address);
    machine->valid =
        (ValidRange){found.address, found.bytes, device_offset(executor->memory, found.address)};
}

void describe_place(const SourceWarp *warp, Text *text) {
    const Instruction *last = &warp->executor->base.launch.code.items[warp->last_instruction];
    text_add(text, ", at PC 0x%04" PRIx64 " (%s): ", last->pc, last->text);
}

static void report_fault(const SourceWarp *warp) {
    const Machine *machine = machine_in(domain_of(warp));
    const Launch *launch = &warp->executor->base.launch;
    const Instruction *instruction = &launch->code.items[warp->last_instruction];
    Error *error = &domain_of(warp)->report;
    // Code may turn on lanes that have no thread.
    uint64_t thread =
        min_u64(warp->index * launch->lanes + machine->fault_lane, volume(launch->block) - 1);
    char *name = demangle_short(launch->mangled);
    error_set(error, NOWHERE,
              "kernel %" PRIu64 " (%.160s), block %s, thread %s: %s\n  at PC 0x%04" PRIx64 ": %s",
              launch->id, name, label_dim3(warp->block->position).text,
              label_dim3(position_in(launch->block, thread)).text,
              text_string(&machine->fault_text), instruction->pc, instruction->text);
    if (instruction->line)
        text_add(&error->message, " (%s:%u)", instruction->file ? instruction->file : "line",
                 instruction->line);
    if (machine->fault == FAULT_ILLEGAL_ADDRESS && domain_of(warp)->is_past_end &&
        !warp->executor->request.allows_overruns)
        text_add(&error->message, "\n  That is just past the end of an allocation, which a GPU may "
                                  "not notice; --overruns allow lets it go on");
    free(name);
    error->kind = machine->fault == FAULT_ILLEGAL_INSTRUCTION ? ERROR_INPUT : ERROR_SIMULATION;
}

void check_warp(SourceWarp *warp, LaneMask lanes) {
    Executor *executor = warp->executor;
    Domain *domain = domain_of(warp);
    Machine *machine = machine_in(domain);
    unsigned lane = lanes ? lowest_bit(lanes) : 0;
    Path path;
    if (executor->base.ops->peek(warp, &path) && path.instruction >= machine->instruction_count)
        machine_fault(machine, FAULT_BAD_PC, lane, "it runs off the end of its code");
    if (warp->executed == executor->request.max_instructions)
        machine_fault(machine, FAULT_HANG, lane,
                      "its warp has run %s instructions, and so past --max-cycles",
                      label_count(warp->executed).text);
    if (machine->fault && !failed(&domain->report))
        report_fault(warp);
    if (machine->store_buffer && !executor->watch.checking)
        return; // other domains may be running
    settle_domain(domain);
    if (machine->fault || executor->executed < executor->watch.due || !spins_for_ever(warp, lanes))
        return;
    Text explanation = {0};
    explain_starvation(executor, &explanation);
    machine_fault(machine, FAULT_HANG, lane,
                  "it will spin for ever: every running warp is in a loop that changes "
                  "nothing, or waits for one that is");
    report_fault(warp);
    settle_domain(domain);
    text_add(&executor->base.error->message, "%s", text_string(&explanation));
    text_free(&explanation);
}

void heap_free(Machine *machine, unsigned lane, uint64_t address) {
    const Executor *executor = executor_behind(machine);
    for (size_t i = 0; i < executor->domain_count; i++)
        forget_valid_ranges(machine_in(domain_at(executor, i)));
    if (!heap_release(executor->memory, address))
        machine_fault(machine, FAULT_ILLEGAL_ADDRESS, lane,
                      "free was given 0x%" PRIx64 ", which malloc did not return", address);
}

void executor_close(Source *source) {
    Executor *executor = (Executor *)source;
    executor->request.fixed_points->open_launches--;
    if (!executor->changed_nothing)
        device_note_change(executor->memory);
    free_blocks(executor);
    executor->backend->end_launch(executor);
    device_release(executor->memory, executor->launch_memory);
    free_domains(executor);
    access_log_free(&executor->access_log);
    launch_free(&source->launch);
    free(executor);
}

void executor_settle(Source *source, Tally *tallies) {
    Executor *executor = (Executor *)source;
    tallies_spread(tallies, source->launch.code.count);
    translation_review(executor->translation, executor->request.compiler, &executor->lowering,
                       tallies);
}

void executor_log_accesses(Source *source) {
    Executor *executor = (Executor *)source;
    source->access_log = executor->machine->access_log = &executor->access_log;
    source->launch.has_access_logs = true;
    source->launch.shared_first = executor->machine->shared_start;
    for (size_t i = 0; i < executor->domain_count; i++)
        machine_in(domain_at(executor, i))->access_log = source->access_log;
}

static Launch describe_launch(const LaunchRequest *request) {
    const Kernel *kernel = request->command->kernel;
    return (Launch){
        .mangled = copy_string(kernel->mangled),
        .id = request->command->launch,
        .stream = request->command->stream,
        .arch = kernel->arch,
        .lanes = lanes_of_arch(kernel->arch),
        .grid = request->command->grid,
        .block = request->command->block,
        .cluster = volume(request->command->cluster) ? request->command->cluster : (Dim3){1, 1, 1},
        .registers = kernel->registers,
        .scalar_registers = kernel->scalar_registers,
        .shared_bytes = kernel->static_shared_bytes + request->command->dynamic_shared_bytes,
        .function = kernel->function,
        .borrows_function = true,
    };
}

void executor_set_up(Executor *executor, Machine *machine, KernelCode code) {
    const LaunchRequest *request = &executor->request;
    Launch *launch = &executor->base.launch;
    uint64_t call_stack = !code.has_dynamic_stack ? 0
                          : request->stack_bytes  ? request->stack_bytes
                                                  : DEFAULT_STACK_BYTES;
    launch->code.items = code.instructions;
    launch->code.count = launch->code.capacity = code.count;
    launch->code_address = code.address;
    launch->shared_end = request->command->dynamic_shared_bytes
                             ? code.dynamic_shared_start + request->command->dynamic_shared_bytes
                             : code.static_shared_end;
    executor->register_bytes = (size_t)code.register_rows * launch->lanes * sizeof(uint32_t);
    executor->written_bytes = (size_t)code.written_rows * launch->lanes * sizeof(uint32_t);
    executor->machine = machine;
    *machine = (Machine){
        .shared_bytes = (uint32_t)round_up((uint64_t)code.dynamic_shared_start +
                                               request->command->dynamic_shared_bytes,
                                           SHARED_GRANULE),
        .stack_bytes =
            (uint32_t)round_up(request->command->kernel->local_bytes + call_stack, STACK_ALIGNMENT),
        .instruction_count = (uint32_t)code.count,
        .cluster_blocks = (uint32_t)volume(launch->cluster),
        .core_clock = request->core_clock,
        .reach_global = reach_global,
        .skips_arithmetic = request->skips_arithmetic,
        .gpu_arch = request->gpu_arch,
        .sums_on_host = request->sums_on_host,
        .disturbed = true,
    };
}

uint8_t *executor_launch_memory(Executor *executor, uint64_t bytes, Error *error) {
    executor->launch_memory = device_allocate(executor->memory, bytes, MEMORY_LAUNCH);
    if (!executor->launch_memory)
        error_set(error, NOWHERE, "there is no device memory left for a launch");
    return host_pointer(executor->launch_memory);
}

Source *executor_open(DeviceMemory *memory, const LaunchRequest *request, Error *error) {
    const Backend *backend = request->command->kernel->module->backend;
    Executor *executor = allocate(1, backend->executor_bytes);
    *executor = (Executor){.base = {.ops = &backend->source,
                                    .launch = describe_launch(request),
                                    .error = error,
                                    .resident_blocks = max_u64(request->resident_blocks, 1),
                                    .domain_ops = &executor_domain_ops,
                                    .executor = &executor->base,
                                    .allows_threads = true},
                           .backend = backend,
                           .request = *request,
                           .memory = memory,
                           .cancellations_left = UINT64_MAX,
                           .watch = {.due = FIRST_SPIN_CHECK}};
    request->fixed_points->open_launches++;
    if (backend->begin_launch(executor, error))
        translation_prepare(executor->translation, request->compiler, &executor->lowering, error);
    if (!failed(error)) {
        if (!request->command->kernel->function->is_surveyed)
            function_survey(request->command->kernel->function, &executor->base.launch);
        executor_domain_ops.provide(&executor->base, 1);
        return &executor->base;
    }
    executor_close(&executor->base);
    return NULL;
}

FaultKind executor_fault(const Source *source) {
    return ((const Executor *)source)->fault;
}
