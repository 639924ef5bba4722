#include "isa/sass/dataflow.h"

#include "isa/sass/flow.h"
#include "isa/sass/opcode.h"
#include "isa/sass/semantics/operation.h"

#include <string.h>

// A function may overwrite the first registers, but the compiler keeps values in R2 across calls.
enum { SCRATCH_REGISTERS = 16, PRESERVED_REGISTER = 2 };

static void add_registers(Values *values, const Operands *operands) {
    for (const Operand *operand = operands->items; operand < operands->items + operands->count;
         operand++) {
        for (unsigned i = 0; operand->file == FILE_VECTOR && i < operand->count; i++) {
            if (operand->first + i < ZERO_REGISTER)
                values_add(values, operand->first + i);
        }
    }
}

static void add_predicate(Values *values, unsigned predicate) {
    if (predicate < TRUE_PREDICATE)
        values_add(values, FIRST_PREDICATE_VALUE + predicate);
}

static void add_predicates(Values *values, uint64_t mask) {
    FOR_EACH_BIT(predicate, mask & low_bits(TRUE_PREDICATE))
        add_predicate(values, (unsigned)predicate);
}

static void add_term(Dataflow *dataflow, const Term *term) {
    if (term->kind == TERM_PREDICATE)
        add_predicate(&dataflow->reads, term->reg);
    else if (term->kind == TERM_FLAGS)
        values_add(&dataflow->reads, FLAGS_VALUE);
    else if (term->kind == TERM_CONSTANT && term->reg != ZERO_REGISTER)
        values_add(&dataflow->reads, term->reg);
    else if (term->kind == TERM_NAME)
        dataflow->varies |= starts_with(term->name, "SR_TID") || ends_with(term->name, "LANEID") ||
                            ends_with(term->name, "MASK");
}

static bool starts_with_any(const char *opcode, const char *const *prefixes) {
    while (*prefixes && (**prefixes != *opcode || !starts_with(opcode, *prefixes)))
        prefixes++;
    return *prefixes != NULL;
}

static void add_special_cases(Dataflow *dataflow, const Instruction *instruction, unsigned arch) {
    const char *opcode = instruction->opcode;
    dataflow->agrees = starts_with_any(opcode, (const char *const[]){"VOTE", "B2R", "BAR", NULL}) ||
                       (starts_with(opcode, "BRA") &&
                        (sass_has_modifier(opcode, "U") || sass_has_modifier(opcode, "DIV") ||
                         sass_has_modifier(opcode, "CONV")));
    dataflow->varies |=
        instruction->action == ACTION_ATOMIC || instruction->unit == UNIT_TENSOR ||
        instruction->unit == UNIT_TMEM || instruction->space == SPACE_GENERIC ||
        starts_with_any(opcode, (const char *const[]){"SHFL", "ELECT", "LDSM", "MOVM", NULL});
    if (is_before_volta(arch) &&
        (sass_has_modifier(opcode, "X") || sass_has_modifier(opcode, "XHI")))
        values_add(&dataflow->reads, FLAGS_VALUE);
    if (instruction->unit != UNIT_BRANCH || sass_flow(instruction, arch).kind != FLOW_CALL)
        return;
    add_predicates(&dataflow->writes, UINT64_MAX);
    for (unsigned reg = 0; reg < SCRATCH_REGISTERS; reg++) {
        if (reg != STACK_POINTER && reg != PRESERVED_REGISTER)
            values_add(&dataflow->writes, reg);
    }
    dataflow->varies = dataflow->spoils_slots = true;
}

// The last operand of P2R and R2P says which predicates they move. That of a shuffle says how wide
// its groups are, and all of one group get the same value from a fixed lane.
static void add_masked_cases(Dataflow *dataflow, const Statement *statement) {
    if (statement->count < 2)
        return;
    const Term *last = &statement->terms[statement->count - 1];
    bool is_known = last->kind == TERM_IMMEDIATE;
    uint64_t mask = is_known ? last->value : UINT64_MAX;
    if (starts_with(statement->opcode, "P2R"))
        add_predicates(&dataflow->reads, mask);
    if (starts_with(statement->opcode, "R2P")) {
        add_predicates(&dataflow->writes, mask);
        dataflow->is_partial = !is_known;
    }
    const Term *lane = last - 1;
    if (starts_with(statement->opcode, "SHFL.IDX") && mask == WARP_LANES - 1 &&
        statement->guard.reg == TRUE_PREDICATE &&
        (lane->kind == TERM_IMMEDIATE || lane->reg == ZERO_REGISTER)) {
        dataflow->agrees = true;
        dataflow->varies = false;
    }
}

// False unless it is at a fixed place in the frame, and all in the slots.
static bool find_slots(const Statement *statement, const Instruction *instruction, Values *slots) {
    const uint64_t limit = STACK_SLOTS * sizeof(uint32_t);
    for (const Term *term = statement->terms; term < statement->terms + statement->count; term++) {
        if (term->kind != TERM_ADDRESS || instruction->space != SPACE_LOCAL ||
            term->reg != STACK_POINTER || term->uniform != ZERO_REGISTER || term->value >= limit ||
            term->value + instruction->access_bytes > limit)
            continue;
        for (uint64_t byte = 0; byte < instruction->access_bytes; byte++)
            values_add(slots,
                       FIRST_SLOT_VALUE + (unsigned)((term->value + byte) / sizeof(uint32_t)));
        return true;
    }
    return false;
}

// A store through a pointer may reach any slot, and to move the stack pointer renumbers them.
static void add_stack_cases(Dataflow *dataflow, const Statement *statement,
                            const Instruction *instruction) {
    dataflow->spoils_slots |= values_have(&dataflow->writes, STACK_POINTER);
    if (instruction->space != SPACE_LOCAL && instruction->space != SPACE_GENERIC)
        return;
    if (instruction->action == ACTION_LOAD)
        dataflow->varies |= !find_slots(statement, instruction, &dataflow->reads);
    else if (!find_slots(statement, instruction, &dataflow->writes))
        dataflow->spoils_slots = true;
    else
        dataflow->is_partial = instruction->access_bytes < sizeof(uint32_t);
}

Dataflow sass_dataflow(const Listing *listing, size_t index) {
    const Instruction *instruction = &listing->instructions[index];
    const Statement *statement = &listing->statements[index];
    Operation operation;
    operation_bind(&operation, statement, instruction, listing->arch, listing->problems[index]);
    Dataflow dataflow = {.varies = operation.problem != NULL};
    if (statement->guard.reg < TRUE_PREDICATE)
        dataflow.guard = (uint16_t)(FIRST_PREDICATE_VALUE + statement->guard.reg);
    dataflow.guard_inverted = statement->guard.inverted;
    add_registers(&dataflow.reads, &instruction->reads);
    add_registers(&dataflow.writes, &instruction->writes);
    add_term(&dataflow, &statement->guard);
    for (size_t i = 0; i < COUNT_OF(operation.conditions); i++)
        add_term(&dataflow, &operation.conditions[i]);
    for (size_t i = 0; i < operation.source_count; i++)
        add_term(&dataflow, &operation.sources[i]);
    for (size_t i = 0; i < COUNT_OF(operation.predicate_results); i++)
        add_predicate(&dataflow.writes, operation.predicate_results[i]);
    for (size_t i = 0; i < statement->count; i++) {
        if (statement->terms[i].sets_flags)
            values_add(&dataflow.writes, FLAGS_VALUE);
        if (operation.problem && statement->terms[i].kind == TERM_PREDICATE)
            add_predicate(&dataflow.writes, statement->terms[i].reg);
    }
    add_special_cases(&dataflow, instruction, listing->arch);
    add_masked_cases(&dataflow, statement);
    add_stack_cases(&dataflow, statement, instruction);
    if (*instruction->text == '@' || dataflow.is_partial)
        dataflow.keeps = every_value();
    operation_free(&operation);
    return dataflow;
}
