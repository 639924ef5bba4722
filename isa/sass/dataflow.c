#include "isa/sass/dataflow.h"

#include "isa/sass/flow.h"
#include "isa/sass/opcode.h"
#include "isa/sass/semantics/operation.h"

#include <string.h>

enum { SCRATCH_REGISTERS = 16 };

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

static void add_every_predicate(Values *values) {
    for (unsigned predicate = 0; predicate < TRUE_PREDICATE; predicate++)
        add_predicate(values, predicate);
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
    while (*prefixes && !starts_with(opcode, *prefixes))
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
        instruction->unit == UNIT_TMEM || instruction->space == SPACE_LOCAL ||
        instruction->space == SPACE_GENERIC ||
        starts_with_any(opcode, (const char *const[]){"SHFL", "ELECT", "LDSM", "MOVM", NULL});
    if (starts_with(opcode, "P2R"))
        add_every_predicate(&dataflow->reads);
    if (starts_with(opcode, "R2P")) {
        add_every_predicate(&dataflow->writes);
        dataflow->guarded = true;
    }
    if (is_before_volta(arch) &&
        (sass_has_modifier(opcode, "X") || sass_has_modifier(opcode, "XHI")))
        values_add(&dataflow->reads, FLAGS_VALUE);
    if (sass_flow(instruction, arch).kind != FLOW_CALL)
        return;
    add_every_predicate(&dataflow->writes);
    for (unsigned reg = 0; reg < SCRATCH_REGISTERS; reg++) {
        if (reg != STACK_POINTER)
            values_add(&dataflow->writes, reg);
    }
    dataflow->varies = true;
}

Dataflow sass_dataflow(const Listing *listing, size_t index) {
    const Instruction *instruction = &listing->instructions[index];
    const Statement *statement = &listing->statements[index];
    Operation operation;
    operation_bind(&operation, statement, instruction, listing->arch, listing->problems[index]);
    Dataflow dataflow = {.guarded = *instruction->text == '@', .varies = operation.problem != NULL};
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
    operation_free(&operation);
    return dataflow;
}
