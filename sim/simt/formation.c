#include "sim/simt/formation.h"

#include "sim/simt/formed_block.h"

#include <inttypes.h>

typedef struct {
    Source source;
    Source *inner;
    Notes *notes;
    Formation formation;
    FlowGraph graph;
    DomainOps domain_ops;
} Former;

typedef struct {
    SourceBlock base;
    SourceBlock *inner;
    bool has_started;
    FormedBlock formed;
} OpenBlock;

static OpenBlock *block_of(const FormedWarp *warp) {
    return (OpenBlock *)((char *)warp->block - offsetof(OpenBlock, formed));
}

static SourceBlock *open_block(Source *source, uint64_t from) {
    const Former *owner = (Former *)source;
    SourceBlock *inner = owner->inner->ops->open_block(owner->inner, from);
    if (!inner)
        return NULL;
    OpenBlock *block = NEW(OpenBlock);
    block->inner = inner;
    formed_open(&block->formed, owner->formation, owner->inner, &owner->graph, inner);
    block->base = (SourceBlock){.index = inner->index,
                                .warps = NEW_ARRAY(SourceWarp *, block->formed.count),
                                .sm = inner->sm};
    for (unsigned i = 0; i < block->formed.count; i++)
        block->base.warps[i] = (SourceWarp *)&block->formed.warps[i];
    return &block->base;
}

static void close_block(Source *source, SourceBlock *closed) {
    const Former *owner = (Former *)source;
    OpenBlock *block = (OpenBlock *)closed;
    if (block->formed.threads.is_damaged && !failed(source->error))
        error_set(source->error, NOWHERE,
                  "kernel %" PRIu64 " is damaged: a thread of block %s runs after its exit",
                  source->launch.id, label_block(&source->launch, closed->index).text);
    if (block->formed.threads.filled_window)
        notes_add(owner->notes,
                  "some threads of a warp drifted further apart than can be followed, "
                  "and waited for the rest, so the time may be too long");
    if (block->formed.stack.has_promoted)
        notes_add(owner->notes,
                  "threads that the block's stack had long held back were let go, in case a loop "
                  "was waiting for them; hardware with sm.compaction=block might deadlock here");
    owner->inner->ops->close_block(owner->inner, block->inner);
    formed_close(&block->formed);
    free(closed->warps);
    free(block);
}

// Nothing may execute before the block has been placed, which is after it was opened.
static bool peek(SourceWarp *outer, Path *path) {
    const FormedWarp *warp = (FormedWarp *)outer;
    OpenBlock *block = block_of(warp);
    if (!block->has_started) {
        block->has_started = true;
        pass_on_placement(&block->base, block->inner);
        formed_start(&block->formed);
    }
    *path = (Path){.instruction = warp->instruction,
                   .active = warp->chosen,
                   .blocked = warp->state != FORMED_READY};
    return warp->state != FORMED_ENDED;
}

static void issue(SourceWarp *outer, Cycle now, Record *record) {
    formed_issue((FormedWarp *)outer, now, record);
}

static void describe_wait(const SourceWarp *outer, Text *text) {
    const FormedWarp *warp = (const FormedWarp *)outer;
    const BlockThreads *threads = &warp->block->threads;
    unsigned home =
        (unsigned)(warp - warp->block->warps) * warp->block->formation.width / WARP_LANES;
    if (!(threads->waiting & bit(home))) {
        text_add(text, ": waits for other threads of its block");
        return;
    }
    const HomeBarrier *barrier = &threads->barriers[threads->warps[home].barrier];
    text_add(text, ": waits at block barrier %u, where %u of %u warps of %d threads have arrived",
             threads->warps[home].barrier, barrier->arrived,
             barrier->expected ? barrier->expected : count_bits(threads->unfinished), WARP_LANES);
}

static void close_former(Source *source) {
    flow_graph_free(&((Former *)source)->graph);
    free(source);
}

const char *formation_key(Formation formation) {
    return formation.compacts ? "sm.compaction" : "sm.warp_width";
}

// The asynchronous units and their waits keep state for each warp as the program knows it.
static bool check_launch(const Source *inner, Formation formation) {
    const Launch *launch = &inner->launch;
    const char *key = formation_key(formation);
    if (inner->avoids_stalls)
        return FAIL(inner->error, NOWHERE,
                    "%s cannot be combined with an sm.reconvergence that interleaves paths", key);
    if (warps_per_block(launch) > MOST_HOME_WARPS)
        return FAIL(inner->error, NOWHERE, "%s needs blocks of at most %d threads", key,
                    MOST_HOME_WARPS * WARP_LANES);
    ARRAY_FOR_EACH(const Instruction, instruction, &launch->code) {
        if (instruction->action >= ACTION_MBARRIER_INIT &&
            instruction->action != ACTION_RELEASE_NEXT_KERNEL)
            return FAIL(inner->error, NOWHERE,
                        "%s cannot be applied to kernel %" PRIu64
                        ": it has %s, and mbarriers, bulk copies, asynchronous MMAs, cluster "
                        "barriers and waits for another launch need the warps that they were "
                        "written for; --kernel chooses other kernels",
                        key, launch->id, instruction->opcode);
    }
    return true;
}

static void hold_nothing(Source *executor, uint32_t domain) {
    (void)executor;
    (void)domain;
}

static bool commit_nothing(Source *executor, uint32_t domain) {
    (void)executor;
    (void)domain;
    return false;
}

// Reading ahead may execute an atomic at any time, and that cannot be done behind a store buffer.
// So a kernel that has one keeps to one host thread, and stores straight to memory.
static void forgo_store_buffers(Former *owner) {
    ARRAY_FOR_EACH(const Instruction, instruction, &owner->inner->launch.code) {
        if (!instruction->acts_in_order)
            continue;
        owner->domain_ops = *owner->inner->domain_ops;
        owner->domain_ops.hold = hold_nothing;
        owner->domain_ops.commit = commit_nothing;
        owner->source.domain_ops = &owner->domain_ops;
        owner->source.allows_threads = false;
        return;
    }
}

Source *formation_open(Source *inner, Source *opened, Formation formation) {
    static const SourceOps ops = {.open_block = open_block,
                                  .close_block = close_block,
                                  .peek = peek,
                                  .issue = issue,
                                  .close = close_former,
                                  .describe_wait = describe_wait};
    if (!check_launch(inner, formation))
        return NULL;
    Former *owner = NEW(Former);
    // The copy of the launch only borrows what the original owns.
    *owner = (Former){
        .source = *inner, .inner = inner, .notes = &opened->launch.notes, .formation = formation};
    if (!flow_graph_build(&owner->graph, &opened->launch, opened->executor ? NULL : opened)) {
        close_former(&owner->source);
        return NULL;
    }
    if (formation.compacts && owner->graph.is_partial)
        notes_add(owner->notes,
                  "the capture shows only the branches that were taken, so a post-dominator may be "
                  "earlier than in the code; and which lanes were active was inferred");
    Source *source = &owner->source;
    source->ops = &ops;
    source->launch.lanes = formation.width;
    source->launch.warp_instructions = 0;
    source->access_log = NULL;
    source->resident_blocks = max_u64(inner->resident_blocks, 1);
    source->forms_warps = true;
    source->compacts = formation.compacts;
    if (inner->domain_ops)
        forgo_store_buffers(owner);
    return source;
}
