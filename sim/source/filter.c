#include "sim/source/filter.h"

typedef struct {
    Source source;
    Source *inner;
    Filter filter;
} Filtered;

typedef struct FilteredBlock FilteredBlock;

typedef struct {
    Filtered *owner;
    FilteredBlock *block;
    SourceWarp *inner;
    void *state;
} FilteredWarp;

struct FilteredBlock {
    SourceBlock block;
    SourceBlock *inner;
    FilteredWarp *warps;
    char *states;
};

static SourceBlock *open_block(Source *source, uint64_t from) {
    Filtered *owner = (Filtered *)source;
    SourceBlock *inner = owner->inner->ops->open_block(owner->inner, from);
    if (!inner)
        return NULL;
    unsigned count = warps_per_block(&source->launch);
    FilteredBlock *block = NEW(FilteredBlock);
    *block = (FilteredBlock){
        .block = {.index = inner->index, .warps = NEW_ARRAY(SourceWarp *, count), .sm = inner->sm},
        .inner = inner,
        .warps = NEW_ARRAY(FilteredWarp, count),
        .states = NEW_ARRAY(char, count * owner->filter.warp_bytes + 1)};
    for (unsigned i = 0; i < count; i++) {
        block->warps[i] = (FilteredWarp){owner, block, inner->warps[i],
                                         block->states + i * owner->filter.warp_bytes};
        block->block.warps[i] = (SourceWarp *)&block->warps[i];
    }
    return &block->block;
}

static void close_block(Source *source, SourceBlock *outer) {
    Filtered *owner = (Filtered *)source;
    FilteredBlock *block = (FilteredBlock *)outer;
    if (owner->filter.end_block)
        owner->filter.end_block(owner->filter.context, outer, block->states);
    owner->inner->ops->close_block(owner->inner, block->inner);
    free(block->states);
    free(block->warps);
    free(outer->warps);
    free(block);
}

static bool peek(SourceWarp *outer, Path *path) {
    const FilteredWarp *warp = (FilteredWarp *)outer;
    pass_on_placement(&warp->block->block, warp->block->inner);
    return warp->owner->inner->ops->peek(warp->inner, path);
}

static void issue(SourceWarp *outer, Cycle now, Record *record) {
    const FilteredWarp *warp = (FilteredWarp *)outer;
    const Filtered *owner = warp->owner;
    pass_on_placement(&warp->block->block, warp->block->inner);
    AccessLog *log = owner->source.access_log;
    if (log)
        access_log_clear(log);
    owner->inner->ops->issue(warp->inner, now, record);
    if (!failed(owner->inner->error) || (log && log->fault))
        owner->filter.record(owner->filter.context, &warp->block->block,
                             (unsigned)(warp - warp->block->warps), warp->state, record);
}

static void describe_wait(const SourceWarp *outer, Text *text) {
    const FilteredWarp *warp = (const FilteredWarp *)outer;
    const SourceOps *ops = warp->owner->inner->ops;
    if (ops->describe_wait)
        ops->describe_wait(warp->inner, text);
}

static void avoid(SourceWarp *outer, LaneMask stalled, Path *path) {
    const FilteredWarp *warp = (FilteredWarp *)outer;
    warp->owner->inner->ops->avoid(warp->inner, stalled, path);
}

static void close_filter(Source *source) {
    Filtered *owner = (Filtered *)source;
    if (owner->filter.end)
        owner->filter.end(owner->filter.context);
    free(owner);
}

Source *filter_open(Source *inner, Filter filter) {
    static const SourceOps ops = {.open_block = open_block,
                                  .close_block = close_block,
                                  .peek = peek,
                                  .issue = issue,
                                  .close = close_filter,
                                  .describe_wait = describe_wait,
                                  .avoid = avoid};
    Filtered *owner = NEW(Filtered);
    // The copy of the launch only borrows what the original owns.
    *owner = (Filtered){*inner, inner, filter};
    owner->source.ops = &ops;
    owner->source.allows_threads = false;
    return &owner->source;
}
