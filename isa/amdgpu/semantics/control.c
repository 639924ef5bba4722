// Branches, calls, barriers, and the state of a wave beyond its registers.
#include "isa/amdgpu/semantics/wave.h"

#define FAULT(step, kind, ...)                                                                     \
    machine_fault(&(step)->machine->base, kind, first_lane((step)->wave), __VA_ARGS__)

enum { REGISTER_MODE = 1, REGISTER_HW_ID = 4, REGISTER_APERTURES = 15, REGISTER_XCC_ID = 20 };
enum { CUS_IN_ENGINE = 16, REAL_TIME_HERTZ = 100000000 };

void amd_nothing(const AmdStep *step) {
    (void)step;
}

void amd_unsupported(const AmdStep *step) {
    FAULT(step, FAULT_ILLEGAL_INSTRUCTION, "it cannot be executed: %s", step->operation->problem);
}

static void go_to(const AmdStep *step, uint32_t index) {
    if (index == UINT32_MAX)
        FAULT(step, FAULT_BAD_PC, "it jumps to an address that is not an instruction's");
    else
        step->wave->next = index;
}

#define JUMP(name, condition)                                                                      \
    void amd_##name(const AmdStep *step) {                                                         \
        if (condition)                                                                             \
            go_to(step, step->operation->target);                                                  \
    }

JUMP(jump, true)
JUMP(jump_if_scc, step->wave->scc)
JUMP(jump_unless_scc, !step->wave->scc)
JUMP(jump_if_vcc, read_scalar_pair(step->wave, VCC))
JUMP(jump_unless_vcc, !read_scalar_pair(step->wave, VCC))
JUMP(jump_if_exec, exec_of(step->wave))
JUMP(jump_unless_exec, !exec_of(step->wave))

static uint64_t source(const AmdStep *step) {
    return scalar_value(step->wave, &step->operation->sources[0]);
}

// The first operand, whether it is read or written.
static uint64_t first_operand(const AmdStep *step) {
    return scalar_value(step->wave, &step->operation->result);
}

static void go_to_address(const AmdStep *step, uint64_t address) {
    const AmdMachine *machine = step->machine;
    go_to(step, amd_index_of(machine->operations, machine->base.instruction_count,
                             address - machine->code_base));
}

void amd_get_pc(const AmdStep *step) {
    write_scalar(step->wave, &step->operation->result,
                 step->machine->code_base + step->operation->next_pc);
}

void amd_set_pc(const AmdStep *step) {
    go_to_address(step, first_operand(step));
}

void amd_swap_pc(const AmdStep *step) {
    go_to_address(step, source(step));
    amd_get_pc(step);
}

void amd_call(const AmdStep *step) {
    amd_jump(step);
    amd_get_pc(step);
}

static void open_barrier_if_full(Workgroup *group) {
    if (!group->arrived || group->arrived < group->waves_left)
        return;
    for (unsigned i = 0; i < group->wave_count; i++)
        group->waves[i]->at_barrier = false;
    group->arrived = 0;
    group->barrier_opened = true;
}

void amd_barrier(const AmdStep *step) {
    step->wave->at_barrier = true;
    step->wave->group->arrived++;
    open_barrier_if_full(step->wave->group);
}

void amd_end(const AmdStep *step) {
    step->wave->live = false;
    step->wave->group->waves_left--;
    open_barrier_if_full(step->wave->group);
}

// The operand is one less than the waves that meet. A wave repeats this until they all have.
void amd_grid_barrier(const AmdStep *step) {
    AmdMachine *machine = step->machine;
    Wave *wave = step->wave;
    GridBarrier *barrier = machine->grid_barrier;
    if (!wave->grid_barrier) {
        wave->grid_barrier = barrier->openings + 1;
        machine->base.disturbed = true;
        if (barrier->arrivals++ ==
            lane_value(wave, &step->operation->result, 0, first_lane(wave))) {
            barrier->arrivals = 0;
            barrier->openings++;
        }
    }
    wave->gives_way = wave->grid_barrier > barrier->openings;
    wave->next -= wave->gives_way;
    wave->grid_barrier = wave->gives_way ? wave->grid_barrier : 0;
}

void amd_sleep(const AmdStep *step) {
    step->wave->gives_way = true;
}

// Trap 3 is a breakpoint, which does nothing with no debugger.
void amd_trap(const AmdStep *step) {
    if (first_operand(step) != 3)
        FAULT(step, FAULT_TRAP, "it traps");
}

void amd_send_message(const AmdStep *step) {
    enum { INTERRUPT = 1 };
    if ((step->operation->words[0] & 0xf) == INTERRUPT)
        step->machine->interrupt_host(&step->machine->base);
    else
        FAULT(step, FAULT_ILLEGAL_INSTRUCTION, "that message is not supported");
}

typedef struct {
    unsigned id, shift;
    uint32_t mask;
} RegisterField;

static RegisterField field_of(const AmdStep *step) {
    uint32_t word = step->operation->words[0];
    return (RegisterField){word & 63, word >> 6 & 31, (uint32_t)low_bits((word >> 11 & 31) + 1)};
}

// CUs are dealt round the dies, and fill each die's shader engines in turn.
void amd_get_register(const AmdStep *step) {
    const Wave *wave = step->wave;
    RegisterField field = field_of(step);
    uint32_t in_die = *wave->group->cu / step->machine->dies;
    uint32_t value = wave->mode;
    if (field.id == REGISTER_XCC_ID)
        value = *wave->group->cu % step->machine->dies;
    else if (field.id == REGISTER_HW_ID)
        value = wave->index / 4 | wave->index % 4 << 4 | in_die % CUS_IN_ENGINE << 8 |
                in_die / CUS_IN_ENGINE << 13;
    else if (field.id == REGISTER_APERTURES)
        value = SHARED_APERTURE << 16 | LOCAL_APERTURE;
    else if (field.id != REGISTER_MODE)
        FAULT(step, FAULT_ILLEGAL_INSTRUCTION, "hardware register %u is not supported", field.id);
    write_scalar(step->wave, &step->operation->result, value >> field.shift & field.mask);
}

void amd_set_register(const AmdStep *step) {
    RegisterField field = field_of(step);
    uint32_t mask = field.mask << field.shift;
    // A literal is printed as whatever it looks like, so it is taken from the encoding.
    uint32_t value = step->operation->sources[0].kind == ARGUMENT_SCALAR
                         ? (uint32_t)source(step)
                         : step->operation->words[1];
    if (field.id != REGISTER_MODE)
        FAULT(step, FAULT_ILLEGAL_INSTRUCTION, "setting hardware register %u is not supported",
              field.id);
    step->wave->mode = (step->wave->mode & ~mask) | (value << field.shift & mask);
}

static void give_time(const AmdStep *step, uint64_t time) {
    write_scalar(step->wave, &step->operation->result, time);
    step->machine->base.disturbed = true;
}

void amd_read_clock(const AmdStep *step) {
    give_time(step, step->now);
}

void amd_read_real_time(const AmdStep *step) {
    give_time(step, (uint64_t)((double)step->now * REAL_TIME_HERTZ /
                               (double)step->machine->base.core_clock));
}

static void set_bits_of_m0(Wave *wave, uint32_t mask, uint64_t value) {
    wave->scalars[M0] = (wave->scalars[M0] & ~mask) | ((uint32_t)value & mask);
}

void amd_set_index(const AmdStep *step) {
    set_bits_of_m0(step->wave, 0xff, first_operand(step));
}

void amd_set_index_mode(const AmdStep *step) {
    set_bits_of_m0(step->wave, 0xf000, step->operation->words[0] << 12);
}

void amd_begin_indexing(const AmdStep *step) {
    amd_set_index(step);
    set_bits_of_m0(step->wave, 0xf000, step->operation->words[0] << 4);
    step->wave->indexing = true;
}

void amd_end_indexing(const AmdStep *step) {
    step->wave->indexing = false;
}

// Beyond the wave's registers, the hardware uses the first.
static Argument indexed(const Wave *wave, Argument argument) {
    uint64_t first = (uint64_t)argument.first + wave->scalars[M0];
    argument.first = first + argument.count <= FLAT_SCRATCH ? (uint16_t)first : 0;
    return argument;
}

void amd_move_from_indexed(const AmdStep *step) {
    Argument from = indexed(step->wave, step->operation->sources[0]);
    write_scalar(step->wave, &step->operation->result, scalar_value(step->wave, &from));
}

void amd_move_to_indexed(const AmdStep *step) {
    Argument to = indexed(step->wave, step->operation->result);
    write_scalar(step->wave, &to, source(step));
}
