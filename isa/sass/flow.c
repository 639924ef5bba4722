#include "isa/sass/flow.h"

#include "isa/sass/encoding.h"
#include "isa/sass/opcode.h"
#include "sim/base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *mnemonic;
    FlowKind kind;
    unsigned region;
} controls[] = {
    {"BRA", FLOW_BRANCH, REGION_NONE},        {"JMP", FLOW_BRANCH, REGION_NONE},
    {"BRX", FLOW_INDIRECT, REGION_NONE},      {"BRXU", FLOW_INDIRECT, REGION_NONE},
    {"JMX", FLOW_INDIRECT, REGION_NONE},      {"JMXU", FLOW_INDIRECT, REGION_NONE},
    {"CALL", FLOW_CALL, REGION_NONE},         {"CAL", FLOW_CALL, REGION_CALL},
    {"JCAL", FLOW_CALL, REGION_CALL},         {"RET", FLOW_RETURN, REGION_NONE},
    {"EXIT", FLOW_EXIT, REGION_NONE},         {"KILL", FLOW_EXIT, REGION_NONE},
    {"BPT", FLOW_TRAP, REGION_NONE},          {"BSSY", FLOW_OPEN, REGION_UNNAMED},
    {"BSYNC", FLOW_CONVERGE, REGION_UNNAMED}, {"BREAK", FLOW_BREAK, REGION_UNNAMED},
    {"SSY", FLOW_OPEN, REGION_SYNC},          {"SYNC", FLOW_POP, REGION_SYNC},
    {"PBK", FLOW_OPEN, REGION_BREAK},         {"BRK", FLOW_POP, REGION_BREAK},
    {"PCNT", FLOW_OPEN, REGION_CONTINUE},     {"CONT", FLOW_POP, REGION_CONTINUE},
    {"PRET", FLOW_OPEN, REGION_CALL},         {"YIELD", FLOW_YIELD, REGION_NONE},
    {"NANOSLEEP", FLOW_YIELD, REGION_NONE},   {"WARPSYNC", FLOW_SYNC, REGION_NONE},
    {"BAR", FLOW_SYNC, REGION_NONE},
};

// Where the compiler knows the warp to be whole, __syncwarp() becomes a NOP.
static bool is_collective(const Instruction *instruction, const char *mnemonic) {
    static const char *const others[] = {"VOTE", "VOTEU", "REDUX",  "CREDUX", "ELECT",
                                         "R2UR", "LDSM",  "STSM",   "SHFL",   "MATCH",
                                         "MOVM", "NOP",   "FSWZADD"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (*mnemonic == *others[i] && strcmp(mnemonic, others[i]) == 0)
            return true;
    }
    return instruction->unit == UNIT_TENSOR || instruction->unit == UNIT_TMEM ||
           (instruction->action == ACTION_BRANCH && sass_has_modifier(instruction->opcode, "ANY"));
}

static void read_operands(Flow *flow, const char *operands, unsigned arch) {
    const char *table = strstr(operands, " ->");
    flow->table = table ? table + strlen(" ->") : NULL;
    const char *barrier = strstr(operands, " B");
    if (flow->region == REGION_UNNAMED && barrier && isdigit((unsigned char)barrier[2]))
        flow->region = (uint8_t)(strtoul(barrier + 2, NULL, 10) % REGION_UNNAMED);
    const char *last = strrchr(operands, ' ');
    bool is_direct = flow->kind == FLOW_OPEN || flow->kind == FLOW_BRANCH ||
                     (flow->kind == FLOW_CALL && !strchr(operands, 'R'));
    if (is_direct && last && starts_with(last, " 0x") &&
        parse_unsigned(last + 1, 16, &flow->target) && is_before_volta(arch))
        flow->target = sass_offset_of(arch, sass_index_at(arch, flow->target));
    flow->conditional |= strchr(operands, 'P') || strstr(operands, "CC.");
}

Flow sass_flow(const Instruction *instruction, unsigned arch) {
    const SassOpcode *row = sass_find_opcode(instruction->opcode);
    Flow flow = {
        .region = REGION_NONE, .target = NO_TARGET, .conditional = *instruction->text == '@'};
    if (!row)
        return flow;
    flow.ordered =
        instruction->action >= ACTION_MBARRIER_INIT || instruction->action == ACTION_BARRIER_ARRIVE;
    flow.collective = flow.ordered || is_collective(instruction, row->mnemonic);
    for (size_t i = 0; i < COUNT_OF(controls) && instruction->unit == UNIT_BRANCH && !flow.ordered;
         i++) {
        if (strcmp(row->mnemonic, controls[i].mnemonic) != 0)
            continue;
        flow.kind = (uint8_t)controls[i].kind;
        flow.region =
            (uint8_t)(flow.kind == FLOW_RETURN && is_before_volta(arch) ? REGION_CALL
                                                                        : controls[i].region);
        const char *opcode = sass_after_guard(instruction->text);
        read_operands(&flow, opcode + strcspn(opcode, " "), arch);
    }
    flow.conditional |=
        flow.kind == FLOW_BRANCH && (sass_has_modifier(instruction->opcode, "DIV") ||
                                     sass_has_modifier(instruction->opcode, "CONV"));
    // The compiler leaves some loops by a call, from which nothing returns, over their last branch.
    if (flow.kind == FLOW_CALL && flow.conditional &&
        flow.target == instruction->pc + 2 * instruction->size)
        flow.kind = FLOW_BRANCH;
    return flow;
}
