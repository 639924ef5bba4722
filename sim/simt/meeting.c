#include "sim/simt/meeting.h"

#include <string.h>

// Pascal's lanes wait at the region's target. Later ones wait at the BSYNC just before it.
static uint32_t end_of_region(const FlowGraph *graph, uint32_t region) {
    Flow flow = graph->nodes[region].flow;
    uint32_t target = graph_node_at(graph, flow.target);
    bool follows_wait = target != NO_NODE && target && flow.region <= REGION_UNNAMED &&
                        graph->nodes[target - 1].flow.kind == FLOW_CONVERGE;
    return follows_wait ? target - 1 : target;
}

// Whether lanes that part at the branch can both come to `goal` without passing `barred`.
static bool sides_come_to(Reach *reach, uint32_t branch, uint32_t goal, uint32_t barred) {
    const Node *node = &reach->graph->nodes[branch];
    size_t sides = 0;
    ARRAY_FOR_EACH(const uint32_t, side, &node->successors) {
        reach_from(reach, side, 1, goal, barred);
        sides += reach->is_found[goal];
    }
    return sides >= (node->calls ? 1 : 2);
}

static bool is_all_ones(const char *text) {
    return ends_with(text, " 0xffffffff") || ends_with(text, " -0x1");
}

static bool writes_register(const Instruction *instruction, Operand wanted) {
    const Operand *result = &instruction->writes.items[0];
    return instruction->writes.count && result->file == wanted.file &&
           wanted.first >= result->first && wanted.first < result->first + result->count;
}

bool syncs_part_of_warp(const FlowGraph *graph, uint32_t node) {
    const Instruction *sync = instruction_at(graph, node);
    if (graph->nodes[node].flow.kind != FLOW_SYNC || sync->action != ACTION_CONVERGE)
        return false;
    if (!sync->reads.count || sync->reads.items[0].file == FILE_PREDICATE)
        return !is_all_ones(sync->text) && !strstr(sync->opcode, ".ALL");
    // A mask in a register is known only if it has just been set.
    for (uint32_t steps = 0; steps < graph->count && graph->nodes[node].predecessors.count == 1;
         steps++) {
        node = graph->nodes[node].predecessors.items[0];
        const Instruction *earlier = instruction_at(graph, node);
        if (writes_register(earlier, sync->reads.items[0]))
            return !(strstr(earlier->opcode, "MOV") && is_all_ones(earlier->text));
    }
    return true;
}

// Pascal's lanes come to a region's target by waiting at the end of the block before it.
static bool is_in_block_from(const FlowGraph *graph, uint32_t first, uint32_t node) {
    if (first == NO_NODE)
        return false;
    while (first != node && first + 1 < graph->count && !starts_basic_block(graph, first + 1))
        first++;
    const Node *last = &graph->nodes[first];
    return first == node ||
           (last->flow.kind == FLOW_POP && last->successors.count == 1 && last->join == node);
}

static Meeting first_region_end(Reach *reach, uint32_t branch) {
    const FlowGraph *graph = reach->graph;
    for (uint32_t region = graph->nodes[branch].region; region != NO_NODE;
         region = graph->nodes[region].outer) {
        uint32_t end = end_of_region(graph, region);
        if (end != NO_NODE && sides_come_to(reach, branch, end, region))
            return (Meeting){end, region, PLACED_DEFERRED};
    }
    return (Meeting){NO_NODE, NO_NODE, PLACED_NEVER};
}

Meeting find_meeting(Reach *reach, uint32_t branch) {
    const FlowGraph *graph = reach->graph;
    uint32_t join = graph->nodes[branch].join;
    Meeting meeting = first_region_end(reach, branch);
    if (meeting.node != NO_NODE && meeting.node != join &&
        sides_come_to(reach, branch, meeting.node, join)) {
        meeting.placing = PLACED_EARLIER;
        return meeting;
    }
    // A barrier that every lane comes to does as well as a region.
    uint32_t later = join;
    while (later != NO_NODE && later != meeting.node &&
           (graph->nodes[later].flow.kind != FLOW_SYNC || syncs_part_of_warp(graph, later)))
        later = graph->nodes[later].join;
    if (later != NO_NODE && later != meeting.node &&
        (meeting.node == NO_NODE || post_dominates(graph, meeting.node, later)))
        meeting = (Meeting){later, NO_NODE, PLACED_DEFERRED};
    if (meeting.node != NO_NODE && is_in_block_from(graph, join, meeting.node))
        meeting.placing = PLACED_AT_JOIN;
    return meeting;
}
