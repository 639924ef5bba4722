#include "sim/core/program.h"

#include "sim/base/sectors.h"
#include "sim/rules/schedule.h"

// Slots go only to the registers that the code names, which keeps a warp's state small.
typedef struct {
    SlotId value;      // busy until the register has been written
    SlotId old_value;  // busy until a memory instruction has read it; 0 if none ever does
    bool written_late; // by something that a later write could overtake
} RegisterSlots;

typedef struct {
    Program *program;
    RegisterSlots registers[FILE_COUNT][MAX_REGISTERS];
    ARRAY(SlotId) ids;
    Rescheduled *schedule; // NULL unless stall counts are for other latencies
} Builder;

#define FOR_EACH_REGISTER(entry, builder, operands)                                                \
    for (const Operand *operand = (operands)->items;                                               \
         operand < (operands)->items + (operands)->count; operand++)                               \
        for (RegisterSlots *entry = &(builder)->registers[operand->file][operand->first];          \
             entry < &(builder)->registers[operand->file][operand->first + operand->count];        \
             entry++)

static void give_slot(Builder *builder, SlotId *slot) {
    if (!*slot)
        *slot = (SlotId)builder->program->slot_count++;
}

static void survey_registers(Builder *builder, const Op *op) {
    FOR_EACH_REGISTER(entry, builder, &op->instruction->writes) {
        give_slot(builder, &entry->value);
        // A capture's one stand-in predicate is many in truth, so writes to it need no order.
        entry->written_late |= op->wait_kind != WAIT_FIXED && operand->file != FILE_PREDICATE;
    }
    if (goes_to_lsu(op)) {
        FOR_EACH_REGISTER(entry, builder, &op->instruction->reads)
        give_slot(builder, &entry->old_value);
    }
}

static void add_slot(Builder *builder, SlotList *list, SlotId slot) {
    if (!slot)
        return;
    ARRAY_PUSH(&builder->ids, slot);
    list->count++;
}

static void list_register_slots(Builder *builder, Op *op) {
    const Instruction *instruction = op->instruction;
    FOR_EACH_REGISTER(entry, builder, &instruction->reads)
    add_slot(builder, &op->waits, entry->value);
    FOR_EACH_REGISTER(entry, builder, &instruction->writes) {
        add_slot(builder, &op->waits, entry->written_late ? entry->value : 0);
        add_slot(builder, &op->waits, entry->old_value);
    }
    FOR_EACH_REGISTER(entry, builder, &instruction->writes)
    add_slot(builder, &op->results, entry->value);
    FOR_EACH_REGISTER(entry, builder, &instruction->reads)
    add_slot(builder, &op->sources, goes_to_lsu(op) ? entry->old_value : 0);
}

static SlotId barrier_slot(uint64_t barrier) {
    return barrier < CONTROL_BARRIERS ? (SlotId)(FIXED_SLOTS + barrier) : 0;
}

// With control bits the hardware checks no registers: it does as the compiler says. Only results
// whose latency the compiler did not know have slots of their own.
static void list_barrier_slots(Builder *builder, Op *op) {
    const Instruction *instruction = op->instruction;
    Control control = instruction->control;
    Rescheduled plan = builder->schedule ? builder->schedule[op - builder->program->ops]
                                         : (Rescheduled){.stall = control.stall};
    FOR_EACH_BIT(barrier, control.wait_mask)
        add_slot(builder, &op->waits, barrier_slot(barrier));
    if (builder->schedule) {
        FOR_EACH_REGISTER(entry, builder, &instruction->reads)
        add_slot(builder, &op->waits, entry->value);
    }
    add_slot(builder, &op->results, barrier_slot(control.write_barrier));
    if (plan.is_awaited) {
        FOR_EACH_REGISTER(entry, builder, &instruction->writes)
        add_slot(builder, &op->results, entry->value);
    }
    add_slot(builder, &op->sources, barrier_slot(control.read_barrier));
    op->use.gap = (uint16_t)max_u64(op->use.gap, plan.stall);
    op->yields = control.yield;
    op->use.wait_margin = plan.margin;
    op->wait_kind = plan.is_awaited ? WAIT_FIXED : WAIT_SHORT;
}

static bool overwrites(const Instruction *instruction, Operand source) {
    const Operand *result = &instruction->writes.items[0];
    return instruction->writes.count && result->file == source.file &&
           result->first < source.first + source.count &&
           source.first < result->first + result->count;
}

// Without control bits, the compiler is taken to have marked every operand that can be reused.
static void assign_banks(Op *op, const Config *config, bool has_control_bits) {
    const Instruction *instruction = op->instruction;
    if (goes_to_lsu(op))
        return;
    for (unsigned port = 0; port < instruction->reads.count; port++) {
        Operand source = instruction->reads.items[port];
        BankReads reads = 0;
        for (unsigned i = 0; source.file == FILE_VECTOR && i < min_u64(source.count, 16); i++)
            reads += bit(8 * (unsigned)((source.first + i) % config->sm_register_banks));
        op->bank_reads += reads;
        if (port >= REUSE_PORTS || !reads || !config->sm_register_reuse)
            continue;
        op->port_reads[port] = reads;
        op->port_keys[port] = (uint16_t)(source.first + (source.count % 32) * MAX_REGISTERS);
        if (has_control_bits ? instruction->control.reuse & bit(port)
                             : !overwrites(instruction, source))
            op->kept_ports |= (uint8_t)bit(port);
    }
}

static Stall throttle_reason(const Op *op) {
    if (!goes_to_lsu(op))
        return op->action == ACTION_GROUP_MMA ? STALL_GMMA : STALL_MATH_PIPE_THROTTLE;
    Space space = op->instruction->space;
    if (op->instruction->through_texture_unit)
        return STALL_TEX_THROTTLE;
    return space == SPACE_SHARED || space == SPACE_NONE ? STALL_MIO_THROTTLE : STALL_LG_THROTTLE;
}

static Op describe(const Config *config, const Launch *launch, const Instruction *instruction) {
    Op op = {
        .pc = instruction->pc,
        .next_pc = instruction->pc + instruction->size,
        .code_line = (launch->code_address + instruction->pc) / CODE_LINE_BYTES,
        .action = (uint8_t)instruction->action,
        .use = pipe_use(config, instruction, launch->lanes),
        .counted_by = instruction->counted_by,
        .ignores_mask = instruction->ignores_mask,
        .reads_constant = instruction->reads_constant,
        .acts_in_order = instruction->acts_in_order,
        .instruction = instruction,
    };
    Flow flow = instruction->unit == UNIT_BRANCH ? flow_of(launch, instruction)
                                                 : (Flow){.region = REGION_NONE};
    op.flow = flow.kind;
    op.region = flow.region;
    op.wait_kind = op.use.scoreboarded ? WAIT_SHORT : WAIT_FIXED;
    op.occupies_own_pipe =
        !op.use.sharers && !goes_to_lsu(&op) && op.use.pipe != UNIT_NONE && op.use.interval;
    op.throttle = (uint8_t)throttle_reason(&op);
    assign_banks(&op, config, launch->has_control_bits);
    return op;
}

// The lists were laid end to end, and can be pointed at now that their storage has stopped moving.
static void place_lists(Program *program) {
    const SlotId *next = program->slot_ids;
    for (Op *op = program->ops; op < program->ops + program->count; op++) {
        op->waits.ids = next;
        op->results.ids = next += op->waits.count;
        op->sources.ids = next += op->results.count;
        next += op->sources.count;
    }
}

static void find_straight_code(Program *program) {
    for (Op *op = program->ops; op + 1 < program->ops + program->count; op++) {
        Op *next = op + 1;
        op->is_straight = op->instruction->is_straight && next->pc == op->next_pc &&
                          !goes_to_lsu(op) && !op->counted_by;
        next->is_unhindered = next->code_line == op->code_line && !next->waits.count &&
                              !next->reads_constant && next->action != ACTION_COUNTER_WAIT;
    }
}

static void build(Program *program, const Config *config, const Launch *launch) {
    size_t count = launch->code.count;
    *program =
        (Program){.count = count,
                  .lanes = lanes_of_arch(launch->arch),
                  .ops = NEW_ARRAY(Op, count),
                  .slot_count = FIXED_SLOTS + (launch->has_control_bits ? CONTROL_BARRIERS : 0)};
    Builder *builder = NEW(Builder);
    builder->program = program;
    if (launch->has_control_bits)
        builder->schedule = reschedule(config, launch->code.items, count, launch->lanes);
    uint64_t counters_used = 0;
    for (size_t i = 0; i < count; i++) {
        Op *op = &program->ops[i];
        *op = describe(config, launch, &launch->code.items[i]);
        program->has_fence |= op->action == ACTION_FENCE;
        program->has_cluster_barrier |= op->action == ACTION_CLUSTER_ARRIVE;
        program->allocates_for_pairs |=
            op->action == ACTION_TAKE_COLUMNS && op->instruction->paired;
        counters_used |= op->counted_by;
        if (op->action == ACTION_BULK_COPY || op->action == ACTION_ASYNC_COPY ||
            op->action == ACTION_ASYNC_COMMIT)
            counters_used |= bit(COUNTER_GLOBAL);
        if (!launch->has_control_bits || (builder->schedule && builder->schedule[i].is_awaited))
            survey_registers(builder, op);
    }
    for (size_t i = 0; i < count; i++)
        (launch->has_control_bits ? list_barrier_slots : list_register_slots)(builder,
                                                                              &program->ops[i]);
    FOR_EACH_BIT(counter, counters_used) {
        program->counter_slots[counter] = (SlotId)program->slot_count;
        program->slot_count += ring_size((unsigned)counter);
    }
    program->slot_ids = ARRAY_RESERVE(&builder->ids, 1);
    place_lists(program);
    find_straight_code(program);
    free(builder->schedule);
    free(builder);
}

static void free_original(void *program) {
    program_free(program);
    free(program);
}

const Program *program_of(const Launch *launch, const Config *config) {
    Function *function = launch->function;
    if (!function->timing) {
        function->timing = NEW(Program);
        function->free_timing = free_original;
        build(function->timing, config, launch);
    }
    return function->timing;
}

void program_copy(Program *copy, const Program *original) {
    size_t count = original->count;
    *copy = *original;
    copy->ops = NEW_ARRAY(Op, count);
    copy->counters = NEW_ARRAY(InstructionCounters, count);
    copy->slot_ids = NULL;
    size_t accesses = 0;
    for (size_t i = 0; i < count; i++)
        accesses += goes_to_lsu(&original->ops[i]);
    BankMemo *memo = copy->memos = NEW_ARRAY(BankMemo, accesses);
    for (size_t i = 0; i < count; i++) {
        copy->ops[i] = original->ops[i];
        copy->ops[i].memo = goes_to_lsu(&original->ops[i]) ? memo++ : NULL;
        copy->ops[i].counters = &copy->counters[i];
    }
}

void program_free(Program *program) {
    free(program->ops);
    free(program->counters);
    free(program->memos);
    free(program->slot_ids);
}

bool check_isa(const Config *config, unsigned arch, Place place, Error *error) {
    return isa_of(arch) == isa_of(config->gpu_arch) ||
           FAIL(error, place, "code for %s cannot run on %s, which is %s; choose another --gpu",
                label_arch(arch).text, config->name, label_arch(config->gpu_arch).text);
}

void note_adaptations(const Config *config, const Launch *launch, Notes *notes) {
    if (launch->arch != ARCH_GFX9 &&
        (launch->arch / 10 != config->gpu_arch / 10 || launch->arch > config->gpu_arch))
        notes_add(notes,
                  "code compiled for %s ran as it is on %s (%s); code compiled for that GPU "
                  "would differ",
                  label_arch(launch->arch).text, config->name, label_arch(config->gpu_arch).text);
    ARRAY_FOR_EACH(const Instruction, instruction, &launch->code) {
        if (instruction->unit == UNIT_UNIFORM && !config->sm_uniform_interval) {
            notes_add(notes,
                      "%s has no uniform datapath (sm.uniform_interval is 0), so uniform "
                      "instructions such as %s ran on the ALU",
                      config->name, instruction->opcode);
            break;
        }
    }
}

static void add_busy_time(Counters *counters, Unit pipe, Tick ticks) {
    Resource resource = resource_of_pipe(pipe);
    if (resource != RESOURCE_COUNT)
        counters->busy[resource] += ticks;
}

void count_pipe_time(Counters *counters, const Op *op, uint64_t executed) {
    add_busy_time(counters, op->use.pipe, executed * op->use.interval);
    add_busy_time(counters, op->use.shared_pipe, executed * op->use.shared_interval);
    counters->busy[RESOURCE_ISSUE] += ticks_of(executed);
}

void count_executions(Counters *counters, const Instruction *instruction,
                      const InstructionCounters *counted) {
    counters_add_instruction(&counters->total, counted);
    counters->arithmetic[instruction->arithmetic] += counted->enabled_lanes
                                                     << instruction->does_two;
}

void program_count_actions(const Program *program, Actions *actions) {
    for (const Op *op = program->ops; op < program->ops + program->count; op++) {
        if (op->counters->executed)
            count_instruction(actions, op->instruction,
                              (Executions){(double)op->counters->executed,
                                           (double)op->counters->enabled_lanes, program->lanes});
    }
}

void program_report(const Program *program, KernelResult *result, Detail *detail) {
    Counters *counters = &result->counters;
    for (const Op *op = program->ops; op < program->ops + program->count; op++) {
        count_executions(counters, op->instruction, op->counters);
        counters->branches += op->action == ACTION_BRANCH ? op->counters->executed : 0;
        if (op->action == ACTION_COMPUTE)
            counters->tensor_products +=
                op->counters->enabled_lanes / program->lanes * op->instruction->mma_products;
        if (op->use.pipe == UNIT_TMEM)
            *(op->action == ACTION_LOAD ? &counters->tmem_bytes_read
                                        : &counters->tmem_bytes_written) +=
                op->counters->enabled_lanes * op->instruction->passes * WORD_BYTES;
        count_pipe_time(counters, op, op->counters->executed);
        HotInstruction hot = {op->pc,
                              op->instruction->line,
                              op->instruction->text,
                              *op->counters,
                              warp_cycles_of(op->counters),
                              (uint32_t)(op - program->ops),
                              op->instruction->access_bytes};
        if (hot.warp_cycles)
            result_offer_hot(result, hot);
        if (op->counters->splits)
            result_offer_branch(result, hot);
        if (detail && op->counters->executed)
            ARRAY_PUSH(&detail->instructions, hot);
    }
}
