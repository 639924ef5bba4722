// Stepping SASS warps.
#include "isa/sass/semantics/signals.h"
#include "isa/sass/semantics/steering.h"
#include "sim/base/bytes.h"
#include "sim/exec/sass/running.h"

#include <xxhash.h>

enum { DYNAMIC_SHARED_ALIGNMENT = 16 };

typedef struct {
    SourceWarp base;
    SassWarp state;
} RunningWarp;

typedef struct {
    RunningBlock base;
    SassBlock state;
    SassBlock *cluster[MAX_CLUSTER_BLOCKS + 1];
} Block;

INLINED SassExecutor *executor_of(const SourceWarp *warp) {
    return (SassExecutor *)warp->executor;
}

INLINED SassWarp *state_of(SourceWarp *warp) {
    return &((RunningWarp *)warp)->state;
}

static uint64_t pc_of_address(const Machine *machine, uint64_t address) {
    const SassExecutor *executor = (SassExecutor *)executor_behind(machine);
    const Listing *listing = &executor->code->listing;
    ARRAY_FOR_EACH(const ListedFunction, function, &listing->functions) {
        // Only the first instruction of a routine has an address, which is its symbol's.
        uint64_t offset =
            address - module_code_address(executor->module, function->section,
                                          (uint64_t)function->routine * SASS_INSTRUCTION_BYTES);
        if (offset < (function->routine ? 1 : sass_bytes_of(listing->arch, function->count)))
            return sass_bytes_of(listing->arch, function->first) + offset;
    }
    return UINT64_MAX;
}

static uint64_t address_of_pc(const Machine *machine, uint64_t pc) {
    const SassExecutor *executor = (SassExecutor *)executor_behind(machine);
    const Listing *listing = &executor->code->listing;
    ARRAY_FOR_EACH(const ListedFunction, function, &listing->functions) {
        uint64_t offset = pc - sass_bytes_of(listing->arch, function->first);
        if (offset < sass_bytes_of(listing->arch, function->count))
            return module_code_address(executor->module, function->section, offset);
    }
    return UINT64_MAX;
}

static bool peek(SourceWarp *warp, Path *path) {
    const SassWarp *state = state_of(warp);
    bool blocked = state->hold ? warp_is_blocked(state) : state->at_barrier;
    *path = (Path){state->paths[0].next, state->paths[0].lanes, blocked, state->gives_way};
    return state->live && !machine_in(domain_of(warp))->fault;
}

static void describe_wait(const SourceWarp *warp, Text *text) {
    describe_place(warp, text);
    describe_blocked_warp(&((const RunningWarp *)warp)->state, text);
}

// Shortcuts keep no access log.
INLINED bool is_logged(const Operation *operation) {
    return operation->access_bytes || operation->is_collective || operation->has_effects ||
           operation->run == run_sync_warp;
}

INLINED void record_cache_policy(const Instruction *instruction, const SassWarp *state,
                                 Record *record) {
    uint64_t policy =
        instruction->policy_register ? state->uniforms[instruction->policy_register] : 0;
    if (!policy)
        return;
    if (instruction->action == ACTION_BULK_COPY && record->operand_count > OPERAND_COPY_KIND) {
        record->operands[OPERAND_COPY_KIND] |= policy << 32;
    } else if (!record->operand_count) {
        record->operands[OPERAND_CACHE_POLICY] = policy;
        record->operand_count = 1;
    }
}

INLINED void run_first_path(SourceWarp *warp, Cycle now, Record *record, bool is_steered) {
    SassExecutor *executor = executor_of(warp);
    Domain *domain = domain_of(warp);
    Machine *machine = machine_in(domain);
    SassWarp *state = state_of(warp);
    record->instruction = state->paths[0].next;
    record->active = state->paths[0].lanes;
    record->guard = record->addresses.lanes = record->operand_count = 0;
    if (machine->fault)
        return;
    // Timing may let a warp go on until it needs the answer, and then hand it to a user that would
    // not.
    if (state->hold && !warp_is_blocked(state))
        state->hold = NOT_HELD;
    Step step = {.operation = &executor->code->operations[record->instruction],
                 .machine = machine,
                 .warp = state,
                 .now = now,
                 .addresses = &record->addresses,
                 .operands = record->operands};
    if (is_steered)
        steering_run(&step);
    else if (machine->access_log && is_logged(step.operation))
        operation_run(&step);
    else
        executor->runner.run_one(&executor->shortcuts[record->instruction], &step);
    record->guard = step.lanes;
    record->operand_count = step.operand_count;
    if (record->addresses.lanes | record->operand_count)
        record_cache_policy(&executor->code->listing.instructions[record->instruction], state,
                            record);
    account(warp, domain, 1, record->instruction, record->active,
            state->paths[0].next >= machine->instruction_count);
    if (state->paths[0].next < machine->instruction_count)
        shortcut_prefetch(&executor->shortcuts[state->paths[0].next], state);
}

static void issue(SourceWarp *warp, Cycle now, Record *record) {
    run_first_path(warp, now, record, false);
}

static void catch_up(SourceWarp *warp, uint32_t count) {
    const SassExecutor *executor = executor_of(warp);
    Domain *domain = domain_of(warp);
    SassWarp *state = state_of(warp);
    const SassPath *path = state->paths;
    Step step = {.machine = machine_in(domain), .warp = state};
    for (uint32_t end = path->next + count; path->next < end && !step.machine->fault;) {
        uint32_t first = path->next;
        executor->runner.run_straight(executor->shortcuts, executor->code->operations, &step,
                                      steps_allowed(warp, end - first));
        account(warp, domain, path->next - first, path->next - 1, path->lanes, false);
    }
}

static void begin_steering(SourceWarp *warp, Steerer steerer) {
    warp->steerer = steerer;
    steering_begin(state_of(warp));
}

static void locate(const SourceWarp *warp, LanePlaces *places) {
    const SassWarp *state = &((const RunningWarp *)warp)->state;
    places->live = machine_in(domain_of(warp))->fault ? 0 : state->live;
    places->held = 0;
    for (size_t i = 0; !state->steered && i < state->tokens.count; i++) {
        FOR_EACH_BIT(lane, state->tokens.items[i].lanes)
            places->next[lane] = state->tokens.items[i].next;
    }
    for (const SassPath *path = state->paths; path < state->paths + state->path_count; path++) {
        places->held |= path->wait == RUNS ? 0 : path->lanes;
        FOR_EACH_BIT(lane, path->lanes)
            places->next[lane] = path->next;
    }
}

static void issue_lanes(SourceWarp *warp, LaneMask lanes, Cycle now, Record *record) {
    SassWarp *state = state_of(warp);
    const SassPath *path = state->paths;
    while (!(path->lanes & lanes))
        path++;
    steering_choose(state, &executor_of(warp)->code->operations[path->next], (uint32_t)lanes);
    run_first_path(warp, now, record, true);
}

static const SteeringOps steering = {begin_steering, locate, issue_lanes};

static uint64_t hash_of_steering(const LaneUniforms *copies, uint64_t hash) {
    for (unsigned half = 0; half < COUNT_OF(copies->differing); half++) {
        FOR_EACH_BIT(reg, copies->differing[half])
            hash = XXH3_64bits_withSeed(copies->rows[64 * half + reg], sizeof(Row), hash);
    }
    return hash;
}

// Runs native code, and then the instruction that it leaves. Returns whether the warp must stop.
INLINED bool run_natively(const SassExecutor *executor, NativeFrame *frame, Step *step, Cycle end,
                          LastRun *last) {
    SassPath *path = step->warp->paths;
    Tally *tallies = frame->tallies;
    step->now +=
        run_native(executor->base.translation->entries, frame, &path->next, end - step->now);
    uint32_t index = path->next;
    last->lanes = path->lanes;
    last->index = index - tallies[index].wants_records;
    if (tallies[index].wants_records)
        return true;
    step->operation = &executor->code->operations[index];
    operation_run(step);
    tally_add(&tallies[index], last->lanes, step->lanes);
    bool stops = must_stop(step);
    step->warp->gives_way &= stops;
    return ++step->now == end || stops || tallies[path->next].wants_records;
}

VECTORISED static uint64_t fast_forward(SourceWarp *warp, Cycle now, uint64_t most,
                                        Tally *tallies) {
    const SassExecutor *executor = executor_of(warp);
    Domain *domain = domain_of(warp);
    SassWarp *state = state_of(warp);
    state->hold = NOT_HELD;
    uint64_t operands[MAX_RECORD_OPERANDS];
    Step step = {.machine = machine_in(domain), .warp = state, .now = now, .operands = operands};
    NativeFrame frame;
    begin_frame(&frame, warp, state, step.machine, UINT32_MAX, tallies);
    const NativeCode *entries = executor->base.translation->entries;
    uint32_t *next = &state->paths[0].next;
    Cycle end = now + steps_allowed(warp, most);
    LastRun last = {0};
    state->gives_way = false;
    for (bool stops = false; !stops;) {
        stops = entries[*next] && !state->steered
                    ? run_natively(executor, &frame, &step, end, &last)
                    : executor->runner.run_many(executor->shortcuts, executor->code->operations,
                                                entries, &step, end, tallies, &last);
    }
    account(warp, domain, step.now - now, last.index, last.lanes,
            state->paths[0].next >= step.machine->instruction_count);
    return step.now - now;
}

static uint64_t hash_state(const SourceWarp *warp, uint64_t hash) {
    const SassWarp *state = &((const RunningWarp *)warp)->state;

    hash = XXH3_64bits_withSeed(state->predicates, sizeof state->predicates, hash);
    hash = XXH3_64bits_withSeed(state->uniforms, sizeof state->uniforms, hash);
    hash = XXH3_64bits_withSeed(state->convergence, sizeof state->convergence, hash);
    hash = XXH3_64bits_withSeed(&state->flags, sizeof state->flags, hash);
    hash = XXH3_64bits_withSeed(state->tokens.items, state->tokens.count * sizeof(Token), hash);
    for (const SassPath *path = state->paths; path < state->paths + state->path_count; path++) {
        uint32_t fields[] = {path->next, path->lanes, path->wait, path->yielded};
        hash = XXH3_64bits_withSeed(fields, sizeof fields, hash);
    }
    return state->steered ? hash_of_steering(state->steered, hash) : hash;
}

static void create_block(RunningBlock *base) {
    Block *block = (Block *)base;
    unsigned warps = warps_per_block(&base->executor->base.launch);
    block->state = (SassBlock){.cluster = block->cluster,
                               .rank = base->rank,
                               .shared = base->shared,
                               .warps = NEW_ARRAY(SassWarp *, warps),
                               .warp_count = warps,
                               .sm = &base->base.sm};
    base->barrier_opened = &block->state.barrier_opened;
    for (unsigned rank = 0; rank < base->executor->machine->cluster_blocks; rank++)
        block->cluster[rank] = &((Block *)base->cluster->blocks[rank])->state;
    for (unsigned i = 0; i < warps; i++) {
        SourceWarp *warp = base->base.warps[i];
        SassWarp *state = block->state.warps[i] = state_of(warp);
        state->registers = warp->registers;
        state->local = warp->stack;
        state->block = &block->state;
        state->index = i;
        state->thread_indices = ((SassExecutor *)base->executor)->thread_indices[i];
    }
}

static void clear_stack(SassWarp *warp, size_t stack_bytes) {
    for (size_t lane = 1; warp->stack_depth && lane <= SASS_LANES; lane++)
        memset(warp->local + lane * stack_bytes - warp->stack_depth, 0, warp->stack_depth);
    warp->stack_depth = 0;
}

static bool uses_reserve_behind(const SassExecutor *executor) {
    unsigned arch = executor->machine.arch;
    return arch >= FIRST_ARCH_WITH_RESERVE && arch < FIRST_ARCH_WITH_RESERVE_IN_FRONT &&
           executor->kernel->attributes.uses_reserved_shared;
}

static void reset_block(RunningBlock *block) {
    SassBlock *state = &((Block *)block)->state;
    const Code *code = ((SassExecutor *)block->executor)->code;
    Dim3 position = block->position;
    memcpy(state->position, (uint32_t[]){position.x, position.y, position.z},
           sizeof state->position);
    memset(state->barriers, 0, sizeof state->barriers);
    state->warps_left = state->warp_count;
    for (unsigned i = 0; i < state->warp_count; i++) {
        clear_stack(state->warps[i], block->executor->machine->stack_bytes);
        warp_reset(state->warps[i], (uint32_t)lanes_of_warp(&block->executor->base.launch, i),
                   code->uniform_registers);
    }
    const SassExecutor *executor = (SassExecutor *)block->executor;
    if (uses_reserve_behind(executor))
        memset(state->shared + executor->machine.base.shared_bytes - RESERVED_SHARED_BYTES, 0,
               RESERVED_SHARED_BYTES);
    if (code->allocates_columns) {
        // What the driver's prologue leaves for the allocator, among the reserved bytes.
        store_little_endian(state->shared + PAIR_HANDSHAKE_ADDRESS, pair_handshake(state->rank),
                            sizeof(Mbarrier));
    }
}

static void free_block(RunningBlock *block) {
    SassBlock *state = &((Block *)block)->state;
    for (unsigned i = 0; i < state->warp_count; i++)
        warp_free(state->warps[i]);
    free(state->tensor_memory);
    free(state->warps);
}

static void number_threads(SassExecutor *executor, const Launch *launch) {
    unsigned warps = warps_per_block(launch);
    executor->thread_indices = allocate_lines(warps, sizeof *executor->thread_indices);
    for (unsigned thread = 0; thread < warps * SASS_LANES; thread++) {
        Row *axes = executor->thread_indices[thread / SASS_LANES];
        Dim3 position = position_in(launch->block, thread);
        axes[0][thread % SASS_LANES] = position.x;
        axes[1][thread % SASS_LANES] = position.y;
        axes[2][thread % SASS_LANES] = position.z;
    }
}

// Reserved bytes are out of bounds, unless the kernel is known to use them. Of those in front, the
// ones just below its own are never used, so a negative index faults in any kernel.
static void allocate_shared_memory(SassExecutor *executor) {
    enum { EARLY_GRANULE = 256 };
    SassMachine *machine = &executor->machine;
    uint32_t bytes = machine->base.shared_bytes;
    if (machine->arch < FIRST_ARCH_WITH_RESERVE)
        bytes = (uint32_t)round_up(bytes, EARLY_GRANULE);
    else if (machine->arch < FIRST_ARCH_WITH_RESERVE_IN_FRONT)
        bytes += RESERVED_SHARED_BYTES;
    machine->allocated_shared_bytes = bytes;
    if (uses_reserve_behind(executor))
        machine->base.shared_bytes = bytes;
    if (machine->arch < FIRST_ARCH_WITH_RESERVE_IN_FRONT)
        return;
    machine->base.shared_start = RESERVED_SHARED_BYTES;
    if (executor->kernel->attributes.uses_reserved_shared)
        machine->base.system_shared_bytes = TILE_SCRATCH_OFFSET + TILE_SCRATCH_BYTES;
}

static void decode(Module *base, size_t kernel, Error *error) {
    const SassModule *module = (const SassModule *)base;
    code_of(module, &module->kernels.items[kernel], error);
}

static bool begin_launch(Executor *base, Error *error) {
    SassExecutor *executor = (SassExecutor *)base;
    const LaunchRequest *request = &base->request;
    const SassModule *module = executor->module =
        (const SassModule *)request->command->kernel->module;
    LoadedKernel *kernel = &module->kernels.items[request->command->kernel->index];
    const Code *code = executor->code = code_of(module, kernel, error);
    if (!code)
        return false;
    executor->kernel = kernel;
    executor->machine = (SassMachine){.arch = code->listing.arch,
                                      .sm_count = request->sm_count,
                                      .warp_ids = (unsigned)min_u64(request->sm_warps, UINT8_MAX),
                                      .images = request->images,
                                      .image_count = request->image_count,
                                      .pc_of_address = pc_of_address,
                                      .address_of_pc = address_of_pc,
                                      .call_system = call_system,
                                      .cancel_cluster = cancel_cluster};
    executor_set_up(base, &executor->machine.base,
                    (KernelCode){code->listing.instructions, code->listing.count,
                                 module->fetch_base + code_address(kernel->symbol->section, 0),
                                 code->register_rows + SHORTCUT_ROWS, code->written_rows,
                                 kernel->shared_end,
                                 (uint32_t)round_up(kernel->shared_end, DYNAMIC_SHARED_ALIGNMENT),
                                 code->has_dynamic_stack});
    allocate_shared_memory(executor);
    base->base.launch.has_control_bits = true;
    base->base.steals_work = code->cancels_clusters;
    number_threads(executor, &base->base.launch);
    if (!set_up_constants(executor, error))
        return false;
    executor->runner = **usable_runners();
    executor->shortcuts = shortcuts_for_launch(kernel->code, &executor->machine.base);
    executor->lowering = (SassLowering){code->operations, &executor->machine, code->register_rows};
    base->lowering = (Lowering){code->listing.instructions,
                                (uint32_t)code->listing.count,
                                SASS_LANES,
                                SASS_ACTIVE_LANES,
                                sass_lower,
                                sass_target_of,
                                &executor->lowering};
    base->translation = &kernel->code->translation;
    return true;
}

static void end_launch(Executor *executor) {
    free(((SassExecutor *)executor)->thread_indices);
    free(((SassExecutor *)executor)->shortcuts);
}

const Backend sass_backend = {
    .module_bytes = sizeof(SassModule),
    .executor_bytes = sizeof(SassExecutor),
    .machine_bytes = sizeof(SassMachine),
    .block_bytes = sizeof(Block),
    .warp_bytes = sizeof(RunningWarp),
    .load = sass_load,
    .unload = sass_unload,
    .decode = decode,
    .begin_launch = begin_launch,
    .end_launch = end_launch,
    .reads_launch_number = reads_grid_id,
    .create_block = create_block,
    .reset_block = reset_block,
    .free_block = free_block,
    .hash_state = hash_state,
    .source = {executor_open_block, executor_close_block, peek, issue, executor_close, fast_forward,
               describe_wait, NULL, executor_settle, executor_recall, executor_remember, &steering,
               catch_up, executor_log_accesses},
};
