#include "sim/trace/source.h"

#include <inttypes.h>

bool source_check_totals(Source *source, uint64_t warp_instructions, uint64_t thread_instructions) {
    const Launch *launch = &source->launch;
    if (!launch->warp_instructions || (warp_instructions == launch->warp_instructions &&
                                       thread_instructions == launch->thread_instructions))
        return true;
    return FAIL(source->error, NOWHERE,
                "kernel %" PRIu64 " is damaged: its records do not add up to its totals",
                launch->id);
}

static bool walk_block(Source *source, const SourceBlock *block, RecordVisitor visitor) {
    Path path;
    Record record;
    for (unsigned warp = 0; warp < warps_per_block(&source->launch); warp++) {
        if (visitor.begin_warp)
            visitor.begin_warp(visitor.context, block->index, warp);
        while (source->ops->peek(block->warps[warp], &path)) {
            source->ops->issue(block->warps[warp], 0, &record);
            if (!visitor.record(visitor.context, &record))
                return false;
        }
    }
    return true;
}

bool source_walk(Source *source, RecordVisitor visitor) {
    bool wanted = true;
    SourceBlock *block = NULL;
    for (uint64_t next = 0; wanted && (block = source->ops->open_block(source, next));) {
        wanted = walk_block(source, block, visitor);
        next = block->index + 1;
        source->ops->close_block(source, block);
    }
    return !failed(source->error);
}
