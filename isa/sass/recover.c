#include "isa/sass/recover.h"

#include "isa/sass/decode.h"
#include "isa/sass/opcode.h"

// Which predicate an instruction means is lost, so all share this one. A branch then waits for the
// latest comparison, which is nearly always its own.
static const Operand any_predicate = {FILE_PREDICATE, 1, 0};

// Registers in the result, in each of the first three sources, and in any later source.
typedef struct {
    uint8_t result, sources[4];
} Widths;

static Widths all_sources(unsigned result, unsigned source) {
    uint8_t width = (uint8_t)source;
    return (Widths){(uint8_t)result, {width, width, width, width}};
}

static unsigned registers_for(unsigned bits) {
    return bits == 64 ? 2 : 1;
}

static Widths conversion_widths(const char *opcode, OperandShape shape) {
    unsigned bits[2] = {32, 32};
    if (shape == SHAPE_CONVERT) {
        if (sass_type_bits(opcode, "FSU", bits, 2) == 1)
            bits[1] = bits[0];
    } else {
        sass_type_bits(opcode, "F", &bits[shape == SHAPE_TO_FLOAT ? 0 : 1], 1);
        sass_type_bits(opcode, "SU", &bits[shape == SHAPE_TO_FLOAT ? 1 : 0], 1);
    }
    return all_sources(registers_for(bits[0]), registers_for(bits[1]));
}

static Widths memory_widths(const Instruction *instruction, OperandShape shape) {
    unsigned data = shape == SHAPE_MATRIX_MOVE ? sass_matrix_count(instruction->opcode)
                                               : (unsigned)divide_up(instruction->access_bytes, 4);
    data = data > 4 ? 4 : data; // 32 bytes are in two operands
    uint8_t address = sass_has_modifier(instruction->opcode, "E") ? 2 : 1;
    if (instruction->action == ACTION_ASYNC_COPY)
        return (Widths){0, {1, address, 1, 1}};
    bool sends_data = instruction->action != ACTION_LOAD && instruction->action != ACTION_COMPUTE;
    Widths widths = all_sources(data, sends_data ? data : 1);
    widths.sources[0] = address;
    return widths;
}

static Widths operand_widths(const Instruction *instruction, OperandShape shape) {
    const char *opcode = instruction->opcode;
    SassMma mma = {0};
    switch (shape) {
    case SHAPE_PLAIN:
        return sass_has_modifier(opcode, "64") ? all_sources(2, 2) : all_sources(1, 1);
    case SHAPE_PAIRS:
        return all_sources(2, 2);
    case SHAPE_PAIR_SOURCES:
        return all_sources(1, 2);
    case SHAPE_PAIR_RESULT:
        return all_sources(sass_has_modifier(opcode, "32") ? 1 : 2, 1);
    case SHAPE_MULTIPLY:
        return sass_has_modifier(opcode, "WIDE") ? (Widths){2, {1, 1, 2, 1}} : all_sources(1, 1);
    case SHAPE_CONVERT:
    case SHAPE_TO_FLOAT:
    case SHAPE_TO_INTEGER:
        return conversion_widths(opcode, shape);
    case SHAPE_LOAD:
    case SHAPE_STORE:
    case SHAPE_MATRIX_MOVE:
        return memory_widths(instruction, shape);
    case SHAPE_TENSOR_MEMORY:
        return (Widths){(uint8_t)sass_tensor_memory_words(opcode), {1, 1, 1, 1}};
    case SHAPE_MMA:
        if (instruction->action == ACTION_COMPUTE && sass_parse_mma(opcode, &mma))
            return (Widths){mma.c_registers,
                            {mma.a_registers, mma.b_registers, mma.c_registers, 1}};
        break;
    }
    return all_sources(1, 1);
}

static Operand widened(Operand operand, uint8_t width) {
    if (operand.count && (operand.file == FILE_VECTOR || operand.file == FILE_UNIFORM))
        operand.count = width;
    return operand;
}

// Every kernel starts by fetching its stack pointer from constant bank 0.
static bool loads_stack_pointer(const Instruction *instruction) {
    const Operand *result = &instruction->writes.items[0];
    return instruction->pc < 16 && instruction->writes.count && result->file == FILE_VECTOR &&
           result->first == STACK_POINTER;
}

void sass_recover_operands(Instruction *instruction, const ListedRegisters *listed) {
    const SassOpcode *row = sass_find_opcode(instruction->opcode);
    unsigned flags = row ? row->flags : 0;
    Widths widths = operand_widths(instruction, row ? row->shape : SHAPE_PLAIN);
    const Operands *registers = &listed->registers;

    bool predicate_first = (flags & RESULT_SECOND) && !listed->first_is_destination;
    bool has_result = (listed->first_is_destination || predicate_first) && !(flags & NO_RESULT);
    bool two_results =
        (flags & TWO_RESULTS) || instruction->access_bytes == 32 ||
        sass_has_modifier(instruction->opcode, "STAT") ||
        ((flags & TWO_RESULTS_FROM_VOLTA) && arch_has(listed->arch, HAS_INDEPENDENT_THREADS));
    unsigned next = 0;
    while (has_result && next < min_u64(1 + two_results, registers->count))
        operands_add(&instruction->writes, widened(registers->items[next++], widths.result));
    for (; next < registers->count; next++) {
        uint8_t width = widths.sources[min_u64(instruction->reads.count, 3)];
        operands_add(&instruction->reads, widened(registers->items[next], width));
    }

    // Shuffles and atomics nearly always discard their predicate; LOP3 lists one only to use it.
    if ((flags & SETS_P) || (predicate_first && instruction->unit == UNIT_ALU))
        operands_add(&instruction->writes, any_predicate);
    if (flags & USES_P)
        operands_add(&instruction->reads, any_predicate);

    // The address is lost too. Most constants are parameters, which share a line or two.
    if (instruction->action == ACTION_COMPUTE)
        instruction->reads_constant =
            instruction->space == SPACE_CONSTANT || loads_stack_pointer(instruction);
}
