#include "sim/simt/kernel_flow.h"

#include "isa/sass/dataflow.h"
#include "isa/sass/opcode.h"
#include "sim/simt/meeting.h"
#include "sim/simt/variance.h"
#include "sim/simt/warp_syncs.h"

typedef struct {
    KernelFlow *result;
    FlowGraph graph;
    Variance *variances;
    uint32_t *blocks; // of each node
    MeetingFinder finder;
    const BranchWeight *weights;
} Survey;

static CodeLine line_of(const Survey *survey, uint32_t node) {
    const Instruction *instruction = instruction_at(&survey->graph, node);
    return (CodeLine){instruction->pc, instruction->line, instruction->text};
}

static uint32_t block_of(const Survey *survey, uint32_t node) {
    return node == NO_NODE ? NO_BLOCK : survey->blocks[node];
}

static uint64_t pc_of(const Survey *survey, uint32_t node) {
    return node == NO_NODE ? NO_PC : line_of(survey, node).pc;
}

static BranchWeight weight_of(const Survey *survey, uint32_t node) {
    return survey->weights ? survey->weights[node] : (BranchWeight){0};
}

static void find_blocks(Survey *survey) {
    KernelFlow *result = survey->result;
    const FlowGraph *graph = &survey->graph;
    for (uint32_t node = 0; node < graph->count; node++) {
        survey->blocks[node] = NO_BLOCK;
        if (survey->variances[node] == NODE_UNREACHED)
            continue;
        if (starts_basic_block(graph, node) || survey->blocks[node - 1] == NO_BLOCK)
            ARRAY_PUSH(&result->blocks, (BasicBlock){0});
        survey->blocks[node] = (uint32_t)result->blocks.count - 1;
        ARRAY_PUSH(&result->blocks.items[survey->blocks[node]].lines, line_of(survey, node));
    }
    for (uint32_t node = 0; node < graph->count; node++) {
        if (survey->blocks[node] == NO_BLOCK ||
            (node + 1 < graph->count && survey->blocks[node + 1] == survey->blocks[node]))
            continue;
        BasicBlock *block = &result->blocks.items[survey->blocks[node]];
        block->post_dominator = block_of(survey, graph->nodes[node].join);
        ARRAY_FOR_EACH(const uint32_t, next, &graph->nodes[node].successors)
            ARRAY_PUSH(&block->successors, survey->blocks[*next]);
    }
}

static Mechanism mechanism_of_region(const FlowGraph *graph, uint32_t region) {
    const char *opcode = instruction_at(graph, region)->opcode;
    return graph->nodes[region].flow.region >= REGION_SYNC ? BY_TOKEN
           : sass_has_modifier(opcode, "RECONVERGENT")     ? BY_RECONVERGENT_BARRIER
           : sass_has_modifier(opcode, "RELIABLE")         ? BY_RELIABLE_BARRIER
                                                           : BY_PLAIN_BARRIER;
}

static void add_divergent_branch(Survey *survey, uint32_t node) {
    Meeting meeting = find_meeting(&survey->finder, node);
    Mechanism mechanism = meeting.region != NO_NODE
                              ? mechanism_of_region(&survey->graph, meeting.region)
                          : meeting.node != NO_NODE ? BY_SYNC
                                                    : BY_NOTHING;
    DivergentBranch found = {.branch = line_of(survey, node),
                             .join_pc = pc_of(survey, survey->graph.nodes[node].join),
                             .meeting_pc = pc_of(survey, meeting.node),
                             .block = survey->blocks[node],
                             .meeting_block = block_of(survey, meeting.node),
                             .repeated = meeting.repeated,
                             .placing = meeting.placing,
                             .mechanism = mechanism,
                             .weight = weight_of(survey, node)};
    weight_add(&survey->result->totals.weights[meeting.placing], found.weight);
    ARRAY_PUSH(&survey->result->branches, found);
    survey->result->totals.counts[COUNT_DIVERGENT]++;
    survey->result->totals.counts[COUNT_AT_JOIN + meeting.placing]++;
}

static void count_region(const FlowGraph *graph, uint32_t region, uint64_t *counts) {
    uint64_t depth = 0;
    counts[COUNT_PLAIN + mechanism_of_region(graph, region)]++;
    for (; region != NO_NODE; region = graph->nodes[region].outer)
        depth += graph->nodes[region].flow.region != REGION_CALL;
    counts[COUNT_NESTING] = max_u64(counts[COUNT_NESTING], depth);
}

static void count_node(Survey *survey, uint32_t index) {
    const FlowGraph *graph = &survey->graph;
    const Node *node = &graph->nodes[index];
    const Instruction *instruction = instruction_at(graph, index);
    uint64_t *counts = survey->result->totals.counts;
    FlowKind kind = node->flow.kind;
    bool varies = survey->variances[index] == NODE_VARYING;
    bool is_fixed_call = node->calls && !node->flow.conditional && !varies;
    counts[COUNT_INSTRUCTIONS]++;
    counts[COUNT_BRANCHES] += can_split(node) && !is_fixed_call;
    counts[COUNT_UNIFORM_BRANCHES] +=
        kind == FLOW_BRANCH && sass_has_modifier(instruction->opcode, "U");
    counts[COUNT_TAKEN_FOR_UNIFORM] += survey->variances[index] == NODE_TAKEN_FOR_UNIFORM;
    counts[COUNT_EXITS] += kind == FLOW_EXIT && varies;
    counts[COUNT_BREAKS] += kind == FLOW_BREAK;
    counts[COUNT_YIELDS] += kind == FLOW_YIELD;
    counts[COUNT_WARP_SYNCS] += kind == FLOW_SYNC && instruction->action == ACTION_CONVERGE;
    counts[COUNT_PARTIAL_SYNCS] += syncs_part_of_warp(graph, index);
    if (kind == FLOW_OPEN && node->flow.region != REGION_CALL)
        count_region(graph, index, counts);
    if (varies && can_split(node))
        add_divergent_branch(survey, index);
    else if (can_split(node) && !is_fixed_call)
        weight_add(&survey->result->totals.uniform, weight_of(survey, index));
}

void kernel_flow_analyse(KernelFlow *flow, const Listing *listing, const BranchWeight *weights) {
    Launch launch = {.arch = listing->arch,
                     .has_control_bits = true,
                     .code = {listing->instructions, listing->count, listing->count}};
    Survey survey = {
        .result = flow, .weights = weights, .blocks = NEW_ARRAY(uint32_t, listing->count)};
    flow_graph_build(&survey.graph, &launch, NULL);
    meeting_finder_init(&survey.finder, &survey.graph);
    Dataflow *dataflows = NEW_ARRAY(Dataflow, listing->count);
    for (size_t i = 0; i < listing->count; i++)
        dataflows[i] = sass_dataflow(listing, i);
    survey.variances = find_variance(&survey.finder, dataflows);
    find_blocks(&survey);
    flow->totals.counts[COUNT_KERNELS] = 1;
    flow->totals.is_weighed = weights != NULL;
    for (uint32_t node = 0; node < survey.graph.count; node++) {
        if (survey.variances[node] != NODE_UNREACHED)
            count_node(&survey, node);
    }
    free(dataflows);
    free(survey.variances);
    free(survey.blocks);
    meeting_finder_free(&survey.finder);
    flow_graph_free(&survey.graph);
}

void kernel_flow_free(KernelFlow *flow) {
    ARRAY_FOR_EACH(BasicBlock, block, &flow->blocks) {
        free(block->lines.items);
        free(block->successors.items);
    }
    free(flow->blocks.items);
    free(flow->branches.items);
}
