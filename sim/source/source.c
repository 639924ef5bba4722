#include "sim/source/walk.h"

#include <inttypes.h>
#include <string.h>

bool source_check_totals(Source *source, uint64_t warp_instructions, uint64_t thread_instructions) {
    const Launch *launch = &source->launch;
    if (!launch->warp_instructions || (warp_instructions == launch->warp_instructions &&
                                       thread_instructions == launch->thread_instructions))
        return true;
    return FAIL(source->error, NOWHERE,
                "kernel %" PRIu64 " is damaged: its records do not add up to its totals",
                launch->id);
}

// Timing knows one space for an instruction, so lanes that are in another follow the first.
static void merge_addresses(Addresses *all, const Addresses *other) {
    if (!all->lanes) {
        *all = *other;
        return;
    }
    if (all->strided) {
        FOR_EACH_BIT(lane, all->lanes)
            all->of_lane[lane] = lane_address(all, (unsigned)lane);
    }
    all->strided = false;
    FOR_EACH_BIT(lane, other->lanes)
        all->of_lane[lane] = other->space == all->space ? lane_address(other, (unsigned)lane)
                                                        : all->of_lane[lowest_bit(all->lanes)];
    all->lanes |= other->lanes;
}

void record_merge(Record *record, const Record *other) {
    record->active |= other->active;
    record->guard |= other->guard;
    if (!record->operand_count) {
        record->operand_count = other->operand_count;
        memcpy(record->operands, other->operands, other->operand_count * sizeof *other->operands);
    }
    if (other->addresses.lanes)
        merge_addresses(&record->addresses, &other->addresses);
}

size_t source_open_cluster(Source *source, uint64_t *next, SourceBlock **blocks) {
    size_t size = volume(source->launch.cluster);
    size_t count = 0;
    for (; count < size && (blocks[count] = source->ops->open_block(source, *next)); count++)
        *next = blocks[count]->index + 1;
    if (!count || (count == size && *next % size == 0 && blocks[0]->index == *next - size))
        return count;
    error_set(source->error, NOWHERE, "kernel %" PRIu64 " lacks part of the cluster of block %s",
              source->launch.id, label_block(&source->launch, blocks[0]->index).text);
    while (count)
        source->ops->close_block(source, blocks[--count]);
    return 0;
}

bool source_walk_block(Source *source, const SourceBlock *block, RecordVisitor visitor) {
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
    if (source->resident_blocks) {
        OpenClusters open = {0};
        walk_clusters(source, &open, visitor, NEVER);
        close_clusters(source, &open);
        return !failed(source->error);
    }
    bool wanted = true;
    SourceBlock *block = NULL;
    for (uint64_t next = 0; wanted && (block = source->ops->open_block(source, next));) {
        wanted = source_walk_block(source, block, visitor);
        next = block->index + 1;
        source->ops->close_block(source, block);
    }
    return !failed(source->error);
}
