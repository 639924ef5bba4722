// Stepping AMDGPU waves.
#include "isa/amdgpu/lowering/lower.h"
#include "sim/exec/amdgpu/running.h"

#include <xxhash.h>

enum { DYNAMIC_LDS_ALIGNMENT = 16 };

typedef struct {
    SourceWarp base;
    Wave state;
} RunningWave;

typedef struct {
    RunningBlock base;
    Workgroup state;
} Block;

INLINED AmdMachine *machine_of(const SourceWarp *warp) {
    return (AmdMachine *)machine_in(domain_of(warp));
}

INLINED Wave *state_of(SourceWarp *warp) {
    return &((RunningWave *)warp)->state;
}

// Code may turn on lanes that have no thread, to save whole registers.
INLINED LaneMask active_lanes(const Wave *wave) {
    return exec_of(wave) & wave->threads;
}

static bool peek(SourceWarp *warp, Path *path) {
    const Wave *wave = state_of(warp);
    *path = (Path){wave->next, active_lanes(wave), wave->at_barrier, wave->gives_way};
    return wave->live && !machine_of(warp)->base.fault;
}

static void describe_wait(const SourceWarp *warp, Text *text) {
    const Workgroup *group = ((const RunningWave *)warp)->state.group;
    describe_place(warp, text);
    text_add(text, "%u of %u waves are at the barrier", group->arrived, group->waves_left);
}

// Returns those of the active lanes that count as enabled.
INLINED LaneMask run_step(AmdStep *step, LaneMask active) {
    Wave *wave = step->wave;
    step->operation = &step->machine->operations[wave->next++];
    if (wave->gives_way) // a store each time would hold up the wider load that tests it
        wave->gives_way = false;
    step->operation->run(step);
    return step->operation->narrows_exec ? active & exec_of(wave) : active;
}

static void issue(SourceWarp *warp, Cycle now, Record *record) {
    AmdMachine *machine = machine_of(warp);
    Wave *wave = state_of(warp);
    record->instruction = wave->next;
    record->active = active_lanes(wave);
    record->guard = record->addresses.lanes = record->operand_count = 0;
    if (machine->base.fault)
        return;
    AmdStep step = {.machine = machine, .wave = wave, .now = now, .addresses = &record->addresses};
    record->guard = run_step(&step, record->active);
    account(warp, domain_of(warp), 1, record->instruction, record->active,
            wave->next >= machine->base.instruction_count);
}

static void catch_up(SourceWarp *warp, uint32_t count) {
    Wave *wave = state_of(warp);
    AmdStep step = {.machine = machine_of(warp), .wave = wave};
    const Machine *machine = &step.machine->base;
    for (uint32_t end = wave->next + count; wave->next < end && !machine->fault;) {
        uint32_t first = wave->next;
        for (uint64_t left = steps_allowed(warp, end - first); left && !machine->fault; left--)
            run_step(&step, 0);
        account(warp, domain_of(warp), wave->next - first, wave->next - 1, active_lanes(wave),
                false);
    }
}

INLINED bool must_stop(const AmdStep *step) {
    const Wave *wave = step->wave;
    return step->machine->base.fault || (step->operation->may_stop_wave &&
                                         (!wave->live || wave->at_barrier || wave->gives_way ||
                                          wave->next >= step->machine->base.instruction_count));
}

VECTORISED static uint64_t fast_forward(SourceWarp *warp, Cycle now, uint64_t most,
                                        Tally *tallies) {
    const Machine *machine = &machine_of(warp)->base;
    Wave *wave = state_of(warp);
    Cycle end = now + steps_allowed(warp, most);
    AmdStep step = {.machine = machine_of(warp), .wave = wave, .now = now};
    NativeFrame frame;
    begin_frame(&frame, warp, wave, &step.machine->base, wave->threads, tallies);
    const NativeCode *entries = warp->executor->translation->entries;
    uint32_t last = 0;
    LaneMask active = 0;
    wave->gives_way = false;
    do {
        if (entries[wave->next] && suits_native_code(wave))
            step.now += run_native(entries, &frame, &wave->next, end - step.now);
        active = active_lanes(wave);
        last = wave->next - tallies[wave->next].wants_records;
        if (last != wave->next)
            break;
        tally_add(&tallies[last], active, run_step(&step, active));
    } while (++step.now != end && !must_stop(&step) && !tallies[wave->next].wants_records);
    account(warp, domain_of(warp), step.now - now, last, active,
            wave->next >= machine->instruction_count);
    return step.now - now;
}

static uint64_t hash_state(const SourceWarp *warp, uint64_t hash) {
    const Wave *wave = &((const RunningWave *)warp)->state;
    const uint64_t others[] = {wave->mode, wave->scc, wave->indexing, wave->grid_barrier};
    return XXH3_64bits_withSeed(others, sizeof others,
                                XXH3_64bits_withSeed(wave->scalars, sizeof wave->scalars, hash));
}

static void create_block(RunningBlock *block) {
    Workgroup *group = &((Block *)block)->state;
    unsigned count = warps_per_block(&block->executor->base.launch);
    *group = (Workgroup){.lds = block->shared,
                         .cu = &block->base.sm,
                         .waves = NEW_ARRAY(Wave *, count),
                         .wave_count = count};
    block->barrier_opened = &group->barrier_opened;
    for (unsigned i = 0; i < count; i++) {
        SourceWarp *warp = block->base.warps[i];
        group->waves[i] = state_of(warp);
        *group->waves[i] = (Wave){.registers = warp->registers,
                                  .threads = lanes_of_warp(&block->executor->base.launch, i),
                                  .stack = warp->stack,
                                  .group = group,
                                  .index = i};
    }
}

// The compiler's own memcpy of this size takes longer to start than these do to finish.
INLINED void copy_rows(uint32_t *restrict to, const uint32_t *restrict from, size_t rows) {
    enum { PIECE = 8 };
    for (size_t word = 0; word < rows * WAVE_LANES; word += PIECE) {
        memcpy(to + word, from + word, PIECE * sizeof *to);
        __asm__ volatile("");
    }
}

VECTORISED static void reset_block(RunningBlock *block) {
    const AmdExecutor *executor = (const AmdExecutor *)block->executor;
    const uint32_t position[] = {block->position.x, block->position.y, block->position.z};
    Workgroup *group = &((Block *)block)->state;
    group->waves_left = group->wave_count;
    group->arrived = 0;
    for (unsigned i = 0; i < group->wave_count; i++) {
        Wave *wave = group->waves[i];
        wave->next = executor->code->entry;
        wave->mode = executor->kernel->float_mode;
        wave->live = true;
        wave->at_barrier = wave->gives_way = wave->indexing = false;
        wave->grid_barrier = wave->scc = 0;
        memset(wave->stack, 0, (size_t)executor->machine.base.stack_bytes * WAVE_LANES);
        copy_rows(wave->scalars, executor->first_scalars, SCALAR_REGISTERS / WAVE_LANES);
        uint32_t *next = wave->scalars + executor->kernel->user_registers;
        FOR_EACH_BIT(axis, executor->kernel->position_axes % 8)
            *next++ = position[axis];
        write_scalar_pair(wave, EXEC, wave->threads);
        copy_rows(wave->registers[0], executor->thread_positions[i], 1);
    }
}

static void free_block(RunningBlock *block) {
    free(((Block *)block)->state.waves);
}

static bool begin_launch(Executor *base, Error *error) {
    AmdExecutor *executor = (AmdExecutor *)base;
    const Kernel *loaded = base->request.command->kernel;
    AmdModule *module = (AmdModule *)loaded->module;
    const AmdKernel *kernel = executor->kernel = &module->object.kernels.items[loaded->index];
    const AmdCode *code = executor->code = amd_code_of(module, loaded->index, error);
    if (!code)
        return false;
    executor->machine = (AmdMachine){.operations = code->operations,
                                     .code_base = module->address,
                                     .register_rows = code->register_rows,
                                     .dies = base->request.dies,
                                     .grid_barrier = &executor->grid_barrier,
                                     .interrupt_host = serve_hostcalls};
    executor_set_up(base, &executor->machine.base,
                    (KernelCode){code->instructions.items, code->instructions.count,
                                 module->address, code->register_rows, code->register_rows,
                                 kernel->lds_bytes,
                                 (uint32_t)round_up(kernel->lds_bytes, DYNAMIC_LDS_ALIGNMENT),
                                 kernel->has_dynamic_stack});
    base->lowering = (Lowering){code->instructions.items,
                                (uint32_t)code->instructions.count,
                                WAVE_LANES,
                                AMD_ACTIVE_LANES,
                                amd_lower,
                                amd_target_of,
                                code->operations};
    base->translation = &module->code[loaded->index].translation;
    return set_up_dispatch(executor, error);
}

static void end_launch(Executor *base) {
    AmdExecutor *executor = (AmdExecutor *)base;
    ARRAY_FOR_EACH(Bytes, message, &executor->messages)
        bytes_free(message);
    free(executor->messages.items);
    free(executor->spare_messages.items);
    free(executor->thread_positions);
}

const Backend amdgpu_backend = {
    .module_bytes = sizeof(AmdModule),
    .executor_bytes = sizeof(AmdExecutor),
    .machine_bytes = sizeof(AmdMachine),
    .block_bytes = sizeof(Block),
    .warp_bytes = sizeof(RunningWave),
    .load = amdgpu_load,
    .unload = amdgpu_unload,
    .begin_launch = begin_launch,
    .end_launch = end_launch,
    .reads_launch_number = reads_dispatch_id,
    .create_block = create_block,
    .reset_block = reset_block,
    .free_block = free_block,
    .hash_state = hash_state,
    .source = {executor_open_block, executor_close_block, peek, issue, executor_close, fast_forward,
               describe_wait, NULL, executor_settle, executor_recall, executor_remember, NULL,
               catch_up, executor_log_accesses},
};
