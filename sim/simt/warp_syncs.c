#include "sim/simt/warp_syncs.h"

#include "isa/sass/encoding.h"
#include "isa/sass/opcode.h"

#include <string.h>

static bool is_warp_sync(const FlowGraph *graph, uint32_t node) {
    return graph->nodes[node].flow.kind == FLOW_SYNC &&
           instruction_at(graph, node)->action == ACTION_CONVERGE;
}

static bool is_all_ones(const char *text) {
    return ends_with(text, " 0xffffffff") || ends_with(text, " -0x1");
}

static bool writes_register(const Instruction *instruction, Operand wanted) {
    const Operand *result = &instruction->writes.items[0];
    return instruction->writes.count && result->file == wanted.file &&
           wanted.first >= result->first && wanted.first < result->first + result->count;
}

static bool tests_convergence(const FlowGraph *graph, uint32_t node) {
    const char *opcode = instruction_at(graph, node)->opcode;
    return graph->nodes[node].flow.kind == FLOW_BRANCH &&
           (sass_has_modifier(opcode, "DIV") || sass_has_modifier(opcode, "CONV"));
}

// Of a warp barrier or a test of convergence.
static bool names_whole_warp(const FlowGraph *graph, uint32_t node) {
    const Instruction *sync = instruction_at(graph, node);
    if (strstr(sync->text, "~URZ"))
        return true;
    if (!sync->reads.count || sync->reads.items[0].file == FILE_PREDICATE)
        return is_all_ones(sync->text) || strstr(sync->opcode, ".ALL");
    // A mask in a register is known only if it has just been set.
    for (uint32_t steps = 0; steps < graph->count && graph->nodes[node].predecessors.count == 1;
         steps++) {
        node = graph->nodes[node].predecessors.items[0];
        const Instruction *earlier = instruction_at(graph, node);
        if (writes_register(earlier, sync->reads.items[0]))
            return strstr(earlier->opcode, "MOV") && is_all_ones(earlier->text);
    }
    return false;
}

bool syncs_part_of_warp(const FlowGraph *graph, uint32_t node) {
    return is_warp_sync(graph, node) && !names_whole_warp(graph, node);
}

// Lanes that fail a test of convergence go on to wait for each other in a slow path.
bool joins_whole_warp(const FlowGraph *graph, uint32_t node) {
    return (is_warp_sync(graph, node) || tests_convergence(graph, node)) &&
           *instruction_at(graph, node)->text != '@' && names_whole_warp(graph, node);
}

bool needs_whole_warp(const FlowGraph *graph, uint32_t node) {
    const Instruction *instruction = instruction_at(graph, node);
    Flow flow = graph->nodes[node].flow;
    if (flow.kind == FLOW_SYNC)
        return !is_warp_sync(graph, node);
    // Pascal's shuffles work with whichever lanes are there.
    return flow.collective &&
           (instruction->unit == UNIT_TENSOR || starts_with(instruction->opcode, "LDSM") ||
            (starts_with(instruction->opcode, "SHFL") && !is_before_volta(graph->launch->arch)));
}

bool allows_for_split(const FlowGraph *graph, uint32_t node) {
    const char *opcode = instruction_at(graph, node)->opcode;
    Flow flow = graph->nodes[node].flow;
    return is_warp_sync(graph, node) || tests_convergence(graph, node) ||
           (flow.collective && (starts_with(opcode, "VOTE") || starts_with(opcode, "MATCH")));
}
