// What SASS instructions mean to the checker.
#include "isa/sass/flow.h"
#include "isa/sass/opcode.h"
#include "isa/sass/semantics/operation.h"
#include "sim/check/sites.h"

#include <string.h>

enum { LONGEST_ROUTINE = 8, LONGEST_FUNCTION = 32 };

static bool is_among(const char *words, const Instruction *instruction) {
    const SassOpcode *row = sass_find_opcode(instruction->opcode);
    return row && position_among(words, row->mnemonic) >= 0;
}

// A scope counts only on an access that is strong. Before Volta there is only the cache policy.
static void describe_access(const Instruction *instruction, Site *site) {
    const char *opcode = instruction->opcode;
    site->is_strong = is_atomic(site) || sass_has_modifier(opcode, "STRONG") ||
                      (instruction->bypasses_l1 && site->ending == ENDS_AT_ONCE) ||
                      sass_has_modifier(opcode, "WT") ||
                      is_among("UBLKRED UTMAREDG REDAS ", instruction);
    site->scope = sass_has_modifier(opcode, "SM") || sass_has_modifier(opcode, "CTA") ? SCOPE_BLOCK
                  : sass_has_modifier(opcode, "GPU")                                  ? SCOPE_DEVICE
                                                     : SCOPE_SYSTEM;
    site->compares = sass_has_modifier(opcode, "CAS") || sass_has_modifier(opcode, "CAST");
    site->exchanges = sass_has_modifier(opcode, "EXCH");
    site->is_idempotent = site->compares || site->exchanges || sass_has_modifier(opcode, "MIN") ||
                          sass_has_modifier(opcode, "MAX") || sass_has_modifier(opcode, "OR") ||
                          sass_has_modifier(opcode, "AND");
}

static Role role_of(const Instruction *instruction, Flow flow) {
    if (is_among("FENCE ", instruction))
        return sass_has_modifier(instruction->opcode, "T") ? ROLE_STORE_WAIT : ROLE_NONE;
    return is_among("MEMBAR ", instruction)     ? ROLE_FENCE
           : is_among("WARPSYNC ", instruction) ? ROLE_WARP_BARRIER
           : flow.kind == FLOW_CALL             ? ROLE_CALL
                                                : ROLE_NONE;
}

static void add_predicate(Spans *spans, unsigned predicate) {
    spans_add(spans, FIRST_MASK_VALUE + predicate, predicate < TRUE_PREDICATE);
}

static void add_registers(const Instruction *instruction, Site *site) {
    bool has_address = instruction->space != SPACE_NONE;
    for (unsigned i = 0; i < instruction->reads.count; i++) {
        Operand operand = instruction->reads.items[i];
        bool is_address = has_address && (!i || !writes_memory(site));
        if (operand.file == FILE_VECTOR)
            spans_add(is_address ? &site->addresses : &site->operands, operand.first,
                      operand.count);
    }
    for (unsigned i = 0; i < instruction->writes.count; i++) {
        Operand operand = instruction->writes.items[i];
        if (operand.file == FILE_VECTOR)
            spans_add(&site->results, operand.first, operand.count);
    }
}

// Compilers load what a lane may not need, and then leave it out with a select or a predicate.
// Which way those went is not known here, so they are given the benefit of the doubt.
static Spread spread_of(const Instruction *instruction, const Site *site, bool has_condition) {
    if (is_among("SHFL ", instruction))
        return SPREAD_SHUFFLE;
    if (is_among("SEL FSEL ", instruction))
        return site->operands.count > 1 ? SPREAD_ALL : SPREAD_NONE;
    if (is_among("PRMT LOP3 F2FP SHF BFI ", instruction))
        return SPREAD_ALL;
    if (has_condition && is_among("ISETP FSETP DSETP HSETP2 PLOP3 PSETP VOTE ", instruction))
        return SPREAD_NONE;
    return site->is_collective ? SPREAD_MIXED : SPREAD_ANY;
}

static void describe_dataflow(const Launch *launch, const Instruction *instruction, Site *site) {
    static const uint8_t no_encoding[SASS_INSTRUCTION_BYTES];
    Statement statement;
    Operation operation;
    bool is_whole = parse_statement(instruction->text, no_encoding, &statement);
    operation_bind(&operation, &statement, instruction, launch->arch, is_whole ? NULL : "");
    add_registers(instruction, site);
    add_predicate(&site->conditions, operation.guard);
    for (size_t i = 0; i < COUNT_OF(operation.predicate_results); i++)
        add_predicate(&site->results, operation.predicate_results[i]);
    if (is_among("R2P ", instruction))
        spans_add(&site->results, FIRST_MASK_VALUE, TRUE_PREDICATE);
    bool has_condition = false;
    bool is_decided = transfers_control(instruction) || is_among("SEL FSEL ", instruction);
    for (size_t i = 0; i < COUNT_OF(operation.conditions); i++) {
        const Term *term = &operation.conditions[i];
        has_condition |= term->kind == TERM_PREDICATE && term->reg != TRUE_PREDICATE;
        if (term->kind == TERM_PREDICATE && is_decided)
            add_predicate(&site->conditions, term->reg);
    }
    site->spread = spread_of(instruction, site, has_condition);
    if (site->action == ACTION_GROUP_MMA && operation.result.reg != ZERO_REGISTER)
        spans_add(&site->results, operation.result.reg, operation.mma.c_registers);
    operation_free(&operation);
}

// Before sm_90, a collective whose lanes may be apart is a call of a few instructions.
static bool is_in_routine(const Launch *launch, const Instruction *instruction, unsigned longest) {
    const Instruction *end = launch->code.items + launch->code.count;
    for (unsigned i = 0; i < longest && instruction + i < end; i++) {
        bool only_goes_on =
            is_among("BRA ", instruction + i) && sass_flow(instruction + i, launch->arch).target ==
                                                     instruction[i].pc + instruction[i].size;
        if ((instruction[i].action == ACTION_BRANCH && !only_goes_on) ||
            instruction[i].action == ACTION_EXIT)
            return is_among("RET ", instruction + i);
    }
    return false;
}

// Where masks may differ from lane to lane, the compiler first compares them with votes of its own.
static bool tests_masks(const Launch *launch, const Instruction *instruction) {
    enum { LONGEST_TEST = 12 };
    const Instruction *end = launch->code.items + launch->code.count;
    for (unsigned i = 0; i < LONGEST_TEST && instruction + i < end; i++) {
        if (instruction[i].action == ACTION_BRANCH)
            return is_among("VOTEU MATCH REDUX ", instruction) &&
                   strstr(instruction[i].text, " UR") &&
                   (sass_has_modifier(instruction[i].opcode, "CONV") ||
                    sass_has_modifier(instruction[i].opcode, "DIV"));
    }
    return false;
}

// Lanes may come to an mbarrier one by one, but start an asynchronous unit together.
static bool is_collective(const Launch *launch, const Instruction *instruction, const Site *site,
                          Flow flow) {
    if (flow.ordered)
        return instruction->unit == UNIT_UNIFORM || site->action == ACTION_GROUP_MMA ||
               site->action == ACTION_GROUP_MMA_WAIT;
    return flow.collective && !is_among("R2UR ", instruction) && !tests_masks(launch, instruction);
}

static const char *next_collective(const Launch *launch, const Instruction *barrier) {
    const Instruction *next = barrier + 1;
    bool follows = next < launch->code.items + launch->code.count &&
                   is_among("SHFL VOTE MATCH REDUX BAR ", next);
    return follows ? sass_find_opcode(next->opcode)->mnemonic : NULL;
}

// A texture's gradients are passed round whole quads, whose other lanes the hardware turns on.
static bool runs_in_quads(const Launch *launch, const Instruction *instruction) {
    enum { LONGEST_STRETCH = 256 };
    for (unsigned i = 0; i < LONGEST_STRETCH && instruction - i > launch->code.items; i++) {
        if (starts_with((instruction - i)->opcode, "BMOV"))
            return sass_has_modifier((instruction - i)->opcode, "PQUAD");
    }
    return false;
}

// For PTX's barrier.sync the compiler tests whether the warp is together, and has a second copy of
// the barrier for when it is not.
static bool follows_test_of_convergence(const Launch *launch, const Instruction *barrier) {
    enum { LONGEST_DETOUR = 8 };
    for (unsigned i = 1; i <= LONGEST_DETOUR && barrier - launch->code.items >= i; i++) {
        const Instruction *test = barrier - i;
        if (test->action == ACTION_BRANCH && sass_has_modifier(test->opcode, "CONV"))
            return sass_flow(test, launch->arch).target == barrier->pc;
        if (test->action == ACTION_BRANCH && sass_has_modifier(test->opcode, "DIV"))
            return i == 1;
    }
    return false;
}

void describe_sass_site(const Launch *launch, const Instruction *instruction, Site *site) {
    Flow flow = sass_flow(instruction, launch->arch);
    describe_access(instruction, site);
    site->role = role_of(instruction, flow);
    site->scope = site->role == ROLE_FENCE ? instruction->scope : site->scope;
    site->is_collective = is_collective(launch, instruction, site, flow);
    site->collective =
        site->role == ROLE_WARP_BARRIER ? next_collective(launch, instruction) : NULL;
    site->is_move = is_among("MOV ", instruction) || starts_with(instruction->opcode, "IMAD.MOV");
    site->is_comparison = is_among("ISETP FSETP DSETP ", instruction);
    site->yields = flow.kind == FLOW_YIELD;
    site->is_unaligned =
        site->action == ACTION_BARRIER && follows_test_of_convergence(launch, instruction);
    site->is_in_routine = (site->role == ROLE_WARP_BARRIER || is_among("SHFL BAR ", instruction)) &&
                          is_in_routine(launch, instruction, LONGEST_ROUTINE);
    site->is_unoptimised = site->compares && !instruction->line &&
                           is_in_routine(launch, instruction, LONGEST_FUNCTION);
    site->is_mbarrier =
        (is_atomic(site) && sass_has_modifier(instruction->opcode, "ARRIVE")) ||
        (site->action == ACTION_SIGNAL_AFTER_COPIES && !strstr(instruction->opcode, "CNT"));
    site->is_strong |= site->is_mbarrier;
    if (site->action == ACTION_BRANCH && flow.target < instruction->pc)
        site->target = (uint32_t)(instruction - launch->code.items) -
                       (uint32_t)((instruction->pc - flow.target) / SASS_INSTRUCTION_BYTES);
    describe_dataflow(launch, instruction, site);
    if (site->spread == SPREAD_SHUFFLE && runs_in_quads(launch, instruction))
        site->spread = SPREAD_NONE;
}
