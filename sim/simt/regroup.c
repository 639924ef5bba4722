#include "sim/simt/regroup.h"

#include "sim/plugin/built_in.h"
#include "sim/simt/cohorts.h"
#include "sim/simt/window.h"

#include <inttypes.h>

_Static_assert((int)LANESIM_FLOW_SYNC == FLOW_SYNC && NO_NODE == LANESIM_NONE &&
                   (int)LANESIM_LANES == WARP_LANES,
               "policies see the graph's own values");

typedef struct {
    Source source;
    Source *inner;
    const SteeringOps *steering; // NULL for a recorded source
    HookHost *host;
    Policy policy;
    char *habit;
    uint64_t *counters;
    FlowGraph graph;
    LanesimInstruction *code;
} Regrouper;

typedef struct RegroupedBlock RegroupedBlock;

struct SourceWarp {
    const Regrouper *owner;
    const RegroupedBlock *block;
    SourceWarp *inner;
    Instance instance;
    LanesimWarp view;
    LaneMask chosen;  // to run next; 0 if that is not decided yet
    LaneMask synced;  // their last instruction was a barrier
    Cohorts *cohorts; // of an executed warp
    Window window;    // of a recorded one
};

struct RegroupedBlock {
    SourceBlock block;
    SourceBlock *inner;
    uint64_t counters[MOST_PLUGIN_COUNTERS]; // apart, as blocks run on different threads
};

static void start_warp(SourceWarp *warp, RegroupedBlock *block, unsigned index) {
    const Regrouper *owner = warp->owner;
    const Launch *launch = &owner->source.launch;
    warp->view = (LanesimWarp){.code = owner->code,
                               .lanes.live = lanes_of_warp(launch, index),
                               .kernel = launch->id,
                               .block = block->block.index};
    instance_start(&warp->instance, owner->host, owner->policy,
                   (LanesimNode){.unit = LANESIM_WARP, .index = index}, block->counters);
    if (owner->steering) {
        warp->cohorts = NEW(Cohorts);
        warp->cohorts->graph = &owner->graph;
        owner->steering->begin(
            warp->inner,
            (Steerer){warp->instance.node.state, owner->policy.hooks->state_bytes, owner->habit});
        owner->steering->locate(warp->inner, &warp->view.lanes);
    } else {
        warp->window =
            (Window){.graph = &owner->graph, .ops = owner->inner->ops, .warp = warp->inner};
        window_locate(&warp->window, &warp->view.lanes);
    }
}

static SourceBlock *open_block(Source *source, uint64_t from) {
    const Regrouper *owner = (Regrouper *)source;
    SourceBlock *inner = owner->inner->ops->open_block(owner->inner, from);
    if (!inner)
        return NULL;
    unsigned count = warps_per_block(&source->launch);
    RegroupedBlock *block = NEW(RegroupedBlock);
    *block = (RegroupedBlock){
        {.index = inner->index, .warps = NEW_ARRAY(SourceWarp *, count), .sm = inner->sm},
        .inner = inner};
    for (unsigned i = 0; i < count; i++) {
        SourceWarp *warp = block->block.warps[i] = NEW(SourceWarp);
        *warp = (SourceWarp){.owner = owner, .block = block, .inner = inner->warps[i]};
        start_warp(warp, block, i);
    }
    return &block->block;
}

static void close_block(Source *source, SourceBlock *closed) {
    const Regrouper *owner = (Regrouper *)source;
    owner->inner->ops->close_block(owner->inner, ((RegroupedBlock *)closed)->inner);
    for (size_t i = 0; owner->policy.file && i < MOST_PLUGIN_COUNTERS; i++)
        owner->counters[i] += ((RegroupedBlock *)closed)->counters[i];
    source->launch.notes = owner->inner->launch.notes; // which may have grown
    for (unsigned i = 0; i < warps_per_block(&source->launch); i++) {
        SourceWarp *warp = closed->warps[i];
        if (warp->cohorts)
            cohorts_free(warp->cohorts);
        window_free(&warp->window);
        free(warp->cohorts);
        instance_stop(&warp->instance);
        free(warp);
    }
    free(closed->warps);
    free(closed);
}

static LaneMask choose(const SourceWarp *warp) {
    const LanesimWarp *view = &warp->view;
    const Instance *instance = &warp->instance;
    LaneMask picked = instance->policy.hooks->pick_lanes(&instance->node, view);
    LaneMask lanes = lanesim_first_path(view, picked & lanesim_free_lanes(view));
    if (lanes != picked && instance->policy.file)
        instance_fail(instance,
                      "picked the lanes 0x%08" PRIx64 " of warp %u in block %" PRIu64
                      ", which are not all %s",
                      picked, instance->node.index, view->block,
                      picked & ~lanesim_free_lanes(view) ? "free to run" : "at one instruction");
    if (!lanes)
        lanes = min_pc_reconvergence.pick_lanes(NULL, view);
    unsigned lead = lowest_bit(lanes);
    uint32_t node = view->lanes.next[lead];
    if (warp->owner->graph.nodes[node].flow.collective)
        return warp->cohorts
                   ? lanesim_lanes_at(view, lanesim_free_lanes(view), node, view->depth[lead])
                   : window_company(&warp->window, lead);
    return lanes & warp->synced
               ? lanes | lanesim_lanes_at(view, warp->synced & lanesim_free_lanes(view), node,
                                          view->depth[lead])
               : lanes;
}

static bool peek(SourceWarp *warp, Path *path) {
    const Regrouper *owner = warp->owner;
    *path = (Path){0};
    pass_on_placement(&warp->block->block, warp->block->inner);
    if (!lanesim_free_lanes(&warp->view) ||
        (owner->steering && !owner->inner->ops->peek(warp->inner, path)))
        return false;
    if (!warp->chosen)
        warp->chosen = choose(warp);
    path->active = warp->chosen;
    path->instruction = warp->view.lanes.next[lowest_bit(warp->chosen)];
    return true;
}

static void avoid(SourceWarp *warp, LaneMask stalled, Path *path) {
    warp->view.stalled = stalled;
    warp->chosen = choose(warp);
    warp->view.stalled = 0;
    path->active = warp->chosen;
    path->instruction = warp->view.lanes.next[lowest_bit(warp->chosen)];
}

static void issue_some(SourceWarp *warp, LaneMask lanes, Cycle now, Record *record) {
    if (warp->owner->steering)
        warp->owner->steering->issue(warp->inner, lanes, now, record);
    else
        window_issue(&warp->window, lanes, &warp->view.lanes, record);
}

// A function of the driver's is back at once.
static void follow_calls(LanesimWarp *view, const Node *node, LanesimIssued issued) {
    FOR_EACH_BIT(lane, node->calls || node->flow.kind == FLOW_RETURN
                           ? issued.enabled & view->lanes.live
                           : 0) {
        if (node->calls)
            view->depth[lane] +=
                !node->successors.count || view->lanes.next[lane] != node->successors.items[0];
        else
            view->depth[lane] -= view->depth[lane] != 0;
    }
}

// A fault that is held back shows only in the warp's having ended.
static bool goes_on(const SourceWarp *warp) {
    const Regrouper *owner = warp->owner;
    Path path;
    return owner->steering ? owner->inner->ops->peek(warp->inner, &path)
                           : !failed(owner->source.error);
}

static void issue(SourceWarp *warp, Cycle now, Record *record) {
    const Regrouper *owner = warp->owner;
    LanesimWarp *view = &warp->view;

    issue_some(warp, warp->chosen, now, record);
    for (Record more; record->active != warp->chosen && goes_on(warp); record_merge(record, &more))
        issue_some(warp, warp->chosen & ~record->active, now, &more);
    LanesimIssued issued = {record->instruction, view->depth[lowest_bit(warp->chosen)],
                            warp->chosen, record->guard};
    warp->chosen = 0;
    warp->synced = owner->code[issued.instruction].flow == LANESIM_FLOW_SYNC
                       ? warp->synced | issued.active
                       : warp->synced & ~issued.active;
    if (owner->steering)
        owner->steering->locate(warp->inner, &view->lanes);
    else
        window_locate(&warp->window, &view->lanes);
    follow_calls(view, &owner->graph.nodes[issued.instruction], issued);
    if (warp->cohorts) {
        cohorts_follow(warp->cohorts, view, issued);
        view->lanes.held |= cohorts_held(warp->cohorts, view);
    }
    warp->instance.node.cycle = now;
    if (owner->policy.hooks->follow)
        owner->policy.hooks->follow(&warp->instance.node, view, issued);
}

static void describe_wait(const SourceWarp *warp, Text *text) {
    const SourceOps *ops = warp->owner->inner->ops;
    if (ops->describe_wait)
        ops->describe_wait(warp->inner, text);
}

static void close_regrouper(Source *source) {
    Regrouper *owner = (Regrouper *)source;
    flow_graph_free(&owner->graph);
    free(owner->code);
    free(owner->habit);
    free(source);
}

static void note_limits(const FlowGraph *graph, Notes *notes) {
    if (graph->is_partial)
        notes_add(notes,
                  "the capture shows only the branches that were taken, so a post-dominator may be "
                  "earlier than in the code; and which lanes were active was inferred");
    for (uint32_t node = 0; node < graph->count; node++) {
        if (graph->nodes[node].flow.kind == FLOW_YIELD)
            notes_add(
                notes,
                "loops that wait for other threads go round as often as they did in the trace, so "
                "this policy may deadlock or spin longer in truth; lanesim exec would show it");
    }
}

static LanesimInstruction *code_for_policies(const FlowGraph *graph) {
    LanesimInstruction *code = NEW_ARRAY(LanesimInstruction, graph->count + 1);
    for (uint32_t i = 0; i < graph->count; i++) {
        const Instruction *instruction = instruction_at(graph, i);
        const Node *node = &graph->nodes[i];
        code[i] = (LanesimInstruction){
            instruction->pc, instruction->pc + instruction->size, instruction->text,
            node->join,      (LanesimFlow)node->flow.kind,        node->flow.region};
    }
    return code;
}

static char *habit_of(Policy policy) {
    const char *habit = policy.hooks->habit;
    return !policy.file ? copy_string(habit)
                        : format_string("the reconvergence policy '%s' of %s starves them%s%s",
                                        policy.hooks->name, policy.file, habit ? ": " : "",
                                        habit ? habit : "");
}

Source *regroup_open(Source *inner, HookHost *host, uint64_t counters[MOST_PLUGIN_COUNTERS]) {
    static const SourceOps ops = {.open_block = open_block,
                                  .close_block = close_block,
                                  .peek = peek,
                                  .issue = issue,
                                  .close = close_regrouper,
                                  .describe_wait = describe_wait,
                                  .avoid = avoid};
    Policy policy = config_policy(host->config, KEY_sm_reconvergence);
    if (!policy.hooks->pick_lanes)
        return NULL;
    Regrouper *owner = NEW(Regrouper);
    *owner = (Regrouper){.inner = inner,
                         .steering = inner->ops->steering,
                         .host = host,
                         .policy = policy,
                         .habit = habit_of(policy)};
    owner->counters = counters;
    if (!flow_graph_build(&owner->graph, &inner->launch, owner->steering ? NULL : inner)) {
        close_regrouper(&owner->source);
        return NULL;
    }
    owner->code = code_for_policies(&owner->graph);
    if (!owner->steering)
        note_limits(&owner->graph, &inner->launch.notes);
    // The copy of the launch only borrows what the original owns.
    owner->source = *inner;
    owner->source.ops = &ops;
    owner->source.allows_threads = owner->steering && inner->allows_threads;
    owner->source.launch.warp_instructions = 0;
    owner->source.avoids_stalls = policy.hooks->avoids_stalls;
    return &owner->source;
}
