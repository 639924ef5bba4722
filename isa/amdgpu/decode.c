#include "isa/amdgpu/decode.h"

#include "isa/amdgpu/opcode.h"

// The compiler sees to every dependence but one: scalar work waits for the last vector instruction
// that wrote a scalar register, whichever that was.
static const Operand scalar_result = {FILE_PREDICATE, 1, 0};

enum { TURNS_PER_SLEEP = 16 };

static Arithmetic arithmetic_of(const char *name, const AmdForm *form) {
    if (!is_float_type(form->result))
        return ARITHMETIC_OTHER;
    take_part(&name, "v_");
    take_part(&name, "pk_");
    unsigned first = form->result == TYPE_F16   ? ARITHMETIC_FP16_ADD
                     : form->result == TYPE_F32 ? ARITHMETIC_FP32_ADD
                                                : ARITHMETIC_FP64_ADD;
    if (starts_with(name, "add") || starts_with(name, "sub"))
        return first;
    if (starts_with(name, "mul"))
        return first + 1;
    bool fused = starts_with(name, "fma") || starts_with(name, "mad") || starts_with(name, "mac") ||
                 starts_with(name, "div_fmas");
    return fused ? first + 2 : ARITHMETIC_OTHER;
}

static void decode_memory(Instruction *instruction, const AmdStatement *statement,
                          const MemoryForm *form) {
    static const Space spaces[] = {
        [VIA_SCALAR] = SPACE_CONSTANT, [VIA_SCALAR_BUFFER] = SPACE_CONSTANT,
        [VIA_LDS] = SPACE_SHARED,      [VIA_GLOBAL] = SPACE_GLOBAL,
        [VIA_FLAT] = SPACE_GENERIC,    [VIA_SCRATCH] = SPACE_LOCAL,
        [VIA_BUFFER] = SPACE_GLOBAL};
    instruction->space = spaces[form->route];
    instruction->access_bytes = form->bytes;
    instruction->passes = form->pair_unit ? 2 : 1;
    instruction->counted_by =
        (uint8_t)((form->route >= VIA_GLOBAL ? bit(COUNTER_GLOBAL) : 0) |
                  (form->route < VIA_GLOBAL || form->route == VIA_FLAT ? bit(COUNTER_ON_CHIP) : 0));
    instruction->bypasses_l1 = is_given(statement, SETTING_GLC) || is_given(statement, SETTING_SC1);
}

// An FP64 MMA takes four passes at least, as if it had eight registers of sums.
static void decode_matrix(Instruction *instruction, const AmdStatement *statement,
                          const MatrixForm *form) {
    uint32_t products = (uint32_t)form->m * form->n * form->k * form->blocks;
    instruction->mma_type = form->type;
    instruction->mma_products = form->sparse      ? products / 2
                                : form->half_rate ? 2 * products
                                                  : products;
    instruction->passes =
        (uint8_t)max_u64(statement->arguments[0].count, form->type == MMA_FP64 ? 8 : 1);
}

static uint16_t count_left(const AmdStatement *statement, Setting counter) {
    return is_given(statement, counter) ? (uint16_t)statement->settings[counter] : UINT16_MAX;
}

static void decode_special(Instruction *instruction, const AmdStatement *statement) {
    uint64_t amount = statement->arguments[0].value;
    if (instruction->action == ACTION_COUNTER_WAIT) {
        instruction->amounts[COUNTER_GLOBAL] = count_left(statement, SETTING_VMCNT);
        instruction->amounts[COUNTER_ON_CHIP] = count_left(statement, SETTING_LGKMCNT);
    } else if (instruction->action == ACTION_SLEEP) {
        instruction->amounts[0] = (amount & 127) * TURNS_PER_SLEEP;
    } else if (instruction->action == ACTION_SET_PRIORITY ||
               strcmp(statement->mnemonic, "s_nop") == 0) {
        instruction->amounts[0] = amount & 15;
    } else if (instruction->unit == UNIT_LSU || instruction->unit == UNIT_SPECIAL) {
        instruction->counted_by = (uint8_t)bit(COUNTER_ON_CHIP);
    }
}

// Divergence is compiled into these: the lanes that they turn off are the ones that branch away.
static bool narrows_exec(const AmdStatement *statement, const AmdForm *form) {
    const Argument *result = &statement->arguments[0];
    if (form->sets_exec)
        return form->family == FAMILY_VECTOR || starts_with(statement->mnemonic, "s_and_");
    return starts_with(statement->mnemonic, "s_and") && result->kind == ARGUMENT_SCALAR &&
           result->first == EXEC;
}

static bool writes_scalar(const AmdStatement *statement) {
    const Argument *arguments = statement->arguments;
    return statement->mnemonic[0] == 'v' && statement->count &&
           (arguments[0].kind == ARGUMENT_SCALAR || strstr(statement->mnemonic, "_co_") ||
            starts_with(statement->mnemonic, "v_div_scale"));
}

const char *amdgpu_decode(Instruction *instruction) {
    *instruction = (Instruction){.opcode = instruction->opcode,
                                 .text = instruction->text,
                                 .pc = instruction->pc,
                                 .size = instruction->size,
                                 .line = instruction->line,
                                 .unit = UNIT_ALU,
                                 .passes = 1,
                                 .address_lanes = WAVE_LANES,
                                 .ignores_mask = true};
    AmdStatement statement;
    AmdForm form;
    const char *problem = amdgpu_parse(instruction->text, &statement);
    if (!amdgpu_find_form(&statement, &form))
        return is_given(&statement, SETTING_CLAMP)
                   ? "unknown opcode, or one whose clamp is not supported"
                   : "unknown opcode";
    if (problem)
        return problem;
    instruction->unit = form.unit;
    instruction->action = narrows_exec(&statement, &form) ? ACTION_BRANCH : form.action;
    instruction->arithmetic = arithmetic_of(statement.mnemonic, &form);
    instruction->does_two = form.family == FAMILY_PACKED && form.result == TYPE_F32;
    if (form.family == FAMILY_MEMORY)
        decode_memory(instruction, &statement, &form.memory);
    else if (form.family == FAMILY_MATRIX)
        decode_matrix(instruction, &statement, &form.matrix);
    else if (form.family == FAMILY_SPECIAL)
        decode_special(instruction, &statement);
    if (writes_scalar(&statement))
        operands_add(&instruction->writes, scalar_result);
    if (form.unit == UNIT_UNIFORM || starts_with(statement.mnemonic, "s_cbranch_vcc"))
        operands_add(&instruction->reads, scalar_result);
    return NULL;
}

Instruction amdgpu_instruction(const char *text, uint64_t pc, unsigned size, const char **problem) {
    Instruction instruction = {.opcode = copy_chars(text, strcspn(text, " \t")),
                               .text = copy_string(text),
                               .pc = pc,
                               .size = (uint8_t)size};
    make_printable(instruction.opcode, false);
    make_printable(instruction.text, false);
    *problem = amdgpu_decode(&instruction);
    return instruction;
}
