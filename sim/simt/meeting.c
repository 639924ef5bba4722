#include "sim/simt/meeting.h"

#include "sim/simt/warp_syncs.h"

// Pascal's lanes wait at the region's target. Later ones wait at the BSYNC just before it.
static uint32_t end_of_region(const FlowGraph *graph, uint32_t region) {
    Flow flow = graph->nodes[region].flow;
    uint32_t target = graph_node_at(graph, flow.target);
    bool follows_wait = target != NO_NODE && target && flow.region <= REGION_UNNAMED &&
                        graph->nodes[target - 1].flow.kind == FLOW_CONVERGE;
    return follows_wait ? target - 1 : target;
}

// All the lanes of a call come back to the one instruction after it.
static bool has_sides_in(const Reach *reach, const Node *branch) {
    size_t sides = 0;
    ARRAY_FOR_EACH(const uint32_t, side, &branch->successors)
        sides += reach->is_found[*side];
    return sides >= (branch->calls ? 1 : 2);
}

// A region is all that lies on a way from its opener to its end. Regions need not nest, so of two
// that hold a branch, the first to end is the one whose end lies in the other.
static void find_regions(MeetingFinder *finder) {
    const FlowGraph *graph = finder->graph;
    Reach leads_to_end = {.graph = graph, .goes_backwards = true};
    Reach inside = {.graph = graph, .within = &leads_to_end};
    for (uint32_t opener = 0; opener < graph->count; opener++) {
        Flow flow = graph->nodes[opener].flow;
        uint32_t end = flow.kind == FLOW_OPEN ? end_of_region(graph, opener) : NO_NODE;
        if (end == NO_NODE)
            continue;
        reach_from(&leads_to_end, &end, 1, opener, NO_NODE);
        const NodeList *first = &graph->nodes[opener].successors;
        reach_from(&inside, first->items, first->count, end, opener);
        inside.is_found[opener] = false;
        ARRAY_FOR_EACH(const uint32_t, node, &inside.found) {
            uint32_t *region = &finder->regions[*node];
            if (*node != end && has_sides_in(&inside, &graph->nodes[*node]) &&
                (*region == NO_NODE || !inside.is_found[end_of_region(graph, *region)]))
                *region = opener;
        }
    }
    reach_free(&leads_to_end);
    reach_free(&inside);
}

// Takes `goals`.
static Reach find_ways_to(const FlowGraph *graph, NodeList goals) {
    Reach reach = {.graph = graph, .goes_backwards = true};
    reach_from(&reach, goals.items, goals.count, NO_NODE, NO_NODE);
    free(goals.items);
    return reach;
}

void meeting_finder_init(MeetingFinder *finder, const FlowGraph *graph) {
    *finder = (MeetingFinder){.graph = graph,
                              .regions = NEW_ARRAY(uint32_t, graph->count),
                              .full_syncs = NEW_ARRAY(bool, graph->count),
                              .split_checks = NEW_ARRAY(bool, graph->count),
                              .search.graph = graph};
    NodeList syncs = {0};
    NodeList ends = {0};
    NodeList returns = {0};
    for (uint32_t node = 0; node < graph->count; node++) {
        Flow flow = graph->nodes[node].flow;
        finder->regions[node] = NO_NODE;
        finder->full_syncs[node] = joins_whole_warp(graph, node);
        finder->split_checks[node] = allows_for_split(graph, node) || flow.kind == FLOW_BREAK;
        if (finder->full_syncs[node])
            ARRAY_PUSH(&syncs, node);
        if (flow.kind == FLOW_RETURN || flow.kind == FLOW_EXIT)
            ARRAY_PUSH(&ends, node);
        if (flow.kind == FLOW_RETURN)
            ARRAY_PUSH(&returns, node);
    }
    finder->before_sync = find_ways_to(graph, syncs);
    finder->before_end = find_ways_to(graph, ends);
    finder->before_return = find_ways_to(graph, returns);
    find_regions(finder);
}

void meeting_finder_free(MeetingFinder *finder) {
    free(finder->regions);
    free(finder->full_syncs);
    free(finder->split_checks);
    reach_free(&finder->before_sync);
    reach_free(&finder->before_end);
    reach_free(&finder->before_return);
    reach_free(&finder->search);
}

// The nearest sync of the whole warp that is the next one on two sides, short of `limit`.
static uint32_t next_common_sync(MeetingFinder *finder, const Node *branch, uint32_t limit) {
    NodeList seen = {0};
    uint32_t common = NO_NODE;
    for (size_t side = 0; side < branch->successors.count && common == NO_NODE; side++) {
        size_t earlier = seen.count;
        reach_up_to(&finder->search, branch->successors.items[side], limit, finder->full_syncs);
        ARRAY_FOR_EACH(const uint32_t, node, &finder->search.found) {
            if (!finder->full_syncs[*node] || *node == limit)
                continue;
            for (size_t i = 0; i < earlier && common == NO_NODE; i++)
                common = seen.items[i] == *node ? *node : NO_NODE;
            ARRAY_PUSH(&seen, *node);
        }
    }
    free(seen.items);
    return common;
}

// A sync that every lane comes to does as well as a region, if it comes before the region's end.
static uint32_t find_sync(MeetingFinder *finder, const Node *branch, uint32_t end) {
    const FlowGraph *graph = finder->graph;
    if (!has_sides_in(&finder->before_sync, branch))
        return NO_NODE;
    uint32_t sync = next_common_sync(finder, branch, end);
    if (sync == NO_NODE) {
        for (sync = branch->join; sync != NO_NODE && sync != end && !finder->full_syncs[sync];)
            sync = graph->nodes[sync].join;
    }
    if (sync == NO_NODE || sync == end)
        return NO_NODE;
    return end == NO_NODE || post_dominates(graph, end, sync) ? sync : NO_NODE;
}

// Whether it only steers lanes, so that no work is repeated if each side runs it for itself.
static bool only_steers(const FlowGraph *graph, uint32_t node) {
    FlowKind kind = graph->nodes[node].flow.kind;
    return kind == FLOW_BRANCH || kind == FLOW_OPEN || kind == FLOW_CONVERGE || kind == FLOW_POP ||
           kind == FLOW_BREAK || starts_with(instruction_at(graph, node)->opcode, "YIELD") ||
           starts_with(instruction_at(graph, node)->opcode, "NOP");
}

// The first instruction from `node` on that works, chooses a way, or is `goal`.
static uint32_t after_jumps(const FlowGraph *graph, uint32_t node, uint32_t goal) {
    for (uint32_t steps = 0; steps < graph->count && node != goal && only_steers(graph, node) &&
                             graph->nodes[node].successors.count == 1;
         steps++)
        node = graph->nodes[node].successors.items[0];
    return node;
}

// A basic block goes on through a jump to code that nothing else leads to, and ends at a call.
// Pascal's lanes come to a region's target by waiting at the end of the block before it.
static bool is_in_block_from(const FlowGraph *graph, uint32_t first, uint32_t goal) {
    for (uint32_t steps = 0; first != goal && steps < graph->count; steps++) {
        const Node *node = &graph->nodes[first];
        if (node->successors.count != 1 || node->ends || node->calls)
            return false;
        first = node->successors.items[0];
        if (graph->nodes[first].predecessors.count != 1)
            return node->flow.kind == FLOW_POP && first == goal;
    }
    return first == goal;
}

static uint32_t last_of_block(const FlowGraph *graph, uint32_t node) {
    while (node + 1 < graph->count && !starts_basic_block(graph, node + 1) &&
           !graph->nodes[node].calls)
        node++;
    return node;
}

// For a branch whose sides nothing in their function makes wait for each other. A function's last
// block counts as its return, since results are always moved into place there.
static Placing place_unmet(const MeetingFinder *finder, const Node *branch) {
    const FlowGraph *graph = finder->graph;
    if (branch->flow.kind == FLOW_RETURN)
        return PLACED_AT_RETURN;
    if (!has_sides_in(&finder->before_end, branch))
        return PLACED_AT_EXIT;
    bool returns = has_sides_in(&finder->before_return, branch);
    if (branch->join != NO_NODE) {
        uint32_t first = after_jumps(graph, branch->join, NO_NODE);
        if (!graph->nodes[returns ? last_of_block(graph, first) : first].ends)
            return PLACED_NEVER;
    }
    return returns ? PLACED_AT_RETURN : PLACED_AT_EXIT;
}

// One side that can come to the meeting before the post-dominator is enough to make it earlier,
// since that side then waits there for the other.
static void place(MeetingFinder *finder, const Node *branch, Meeting *meeting) {
    const FlowGraph *graph = finder->graph;
    Reach *search = &finder->search;
    meeting->placing = PLACED_AT_JOIN;
    if (meeting->node == branch->join)
        return;
    reach_from(search, branch->successors.items, branch->successors.count, meeting->node,
               branch->join);
    if (branch->join == NO_NODE || search->is_found[meeting->node]) {
        meeting->placing = PLACED_EARLIER;
        return;
    }
    uint32_t first = after_jumps(graph, branch->join, meeting->node);
    if (!is_in_block_from(graph, first, meeting->node))
        meeting->placing = PLACED_DEFERRED;
    reach_from(search, &branch->join, 1, meeting->node, NO_NODE);
    meeting->repeated = search->is_found[meeting->node] ? search->steps[meeting->node] : 0;
}

Meeting find_meeting(MeetingFinder *finder, uint32_t branch) {
    const Node *node = &finder->graph->nodes[branch];
    Meeting meeting = {.node = NO_NODE, .region = finder->regions[branch]};
    if (meeting.region != NO_NODE)
        meeting.node = end_of_region(finder->graph, meeting.region);
    uint32_t sync = find_sync(finder, node, meeting.node);
    if (sync != NO_NODE)
        meeting = (Meeting){.node = sync, .region = NO_NODE};
    if (meeting.node == NO_NODE)
        meeting.placing = place_unmet(finder, node);
    else
        place(finder, node, &meeting);
    return meeting;
}

static bool side_needs_whole_warp(MeetingFinder *finder, uint32_t side, uint32_t meeting) {
    reach_up_to(&finder->search, side, meeting, finder->split_checks);
    ARRAY_FOR_EACH(const uint32_t, node, &finder->search.found) {
        if (*node != meeting && needs_whole_warp(finder->graph, *node))
            return true;
    }
    return false;
}

// Whether a sync of the whole warp lies between the branch and its post-dominator.
static bool decides_on_sync(MeetingFinder *finder, const Node *branch) {
    if (branch->join == NO_NODE || !finder->before_sync.found.count)
        return false;
    reach_from(&finder->search, branch->successors.items, branch->successors.count, branch->join,
               NO_NODE);
    ARRAY_FOR_EACH(const uint32_t, node, &finder->search.found) {
        if (*node != branch->join && finder->full_syncs[*node])
            return true;
    }
    return false;
}

// Lanes that end are not waited for, so one side is no evidence if the other only leads to the end.
bool is_taken_for_uniform(MeetingFinder *finder, uint32_t branch, Meeting meeting) {
    if (meeting.placing == PLACED_AT_JOIN || meeting.placing == PLACED_EARLIER)
        return false;
    if (meeting.placing != PLACED_AT_EXIT && decides_on_sync(finder, &finder->graph->nodes[branch]))
        return true;
    size_t sides = 0;
    ARRAY_FOR_EACH(const uint32_t, side, &finder->graph->nodes[branch].successors)
        sides += side_needs_whole_warp(finder, *side, meeting.node);
    return sides >= (meeting.placing == PLACED_AT_EXIT ? 2 : 1);
}
