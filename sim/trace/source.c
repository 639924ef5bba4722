#include "sim/trace/source.h"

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

// How many instructions a warp runs before the others get a turn, unless it has to wait sooner.
enum { TURN_LENGTH = 4096 };

typedef struct {
    bool unfinished, advanced;
    bool lingered; // some warp may be waiting for another block
    bool stopped;
} Round;

static void give_turn(Source *source, SourceWarp *warp, RecordVisitor visitor, Cycle *clock,
                      Round *round) {
    Path path;
    Record record;
    bool may_skip = visitor.tallies && source->ops->fast_forward;
    for (uint64_t done = 0; !round->stopped && source->ops->peek(warp, &path);) {
        if (path.blocked || done == TURN_LENGTH || (done && path.gives_way)) {
            round->unfinished = true;
            round->lingered |= !path.blocked;
            return;
        }
        uint64_t issued = 1;
        if (may_skip && !visitor.tallies[path.instruction].wants_records) {
            issued = source->ops->fast_forward(warp, *clock, TURN_LENGTH - done, visitor.tallies);
        } else {
            source->ops->issue(warp, *clock, &record);
            round->stopped = !visitor.record(visitor.context, &record);
        }
        round->advanced = true;
        *clock += issued;
        done += issued;
    }
}

typedef struct {
    SourceBlock *blocks[MAX_CLUSTER_BLOCKS];
    size_t count;
} Cluster;

static void report_deadlock(Source *source, const Cluster *cluster) {
    const Launch *launch = &source->launch;
    Text *message = &source->error->message;
    error_set(source->error, NOWHERE,
              "kernel %" PRIu64 " is deadlocked. No warp of block %s can go on:", launch->id,
              label_block(launch, cluster->blocks[0]->index).text);
    source->error->kind = ERROR_SIMULATION;
    unsigned lines = 0;
    for (size_t rank = 0; rank < cluster->count; rank++) {
        const SourceBlock *block = cluster->blocks[rank];
        for (unsigned warp = 0; warp < warps_per_block(launch) && lines < WARPS_DESCRIBED; warp++) {
            Path path;
            if (!source->ops->describe_wait || !source->ops->peek(block->warps[warp], &path))
                continue;
            text_add(message, "\n  block %s, warp %u", label_block(launch, block->index).text,
                     warp);
            source->ops->describe_wait(block->warps[warp], message);
            lines++;
        }
    }
}

static Round run_round(Source *source, const Cluster *cluster, RecordVisitor visitor,
                       Cycle *clock) {
    Round round = {0};
    for (size_t rank = 0; rank < cluster->count; rank++) {
        for (unsigned warp = 0; warp < warps_per_block(&source->launch); warp++)
            give_turn(source, cluster->blocks[rank]->warps[warp], visitor, clock, &round);
    }
    if (round.unfinished && !round.advanced && !failed(source->error))
        report_deadlock(source, cluster);
    return round;
}

typedef struct {
    ARRAY(Cluster) running;
    uint64_t next;
} OpenClusters;

static void open_up_to(Source *source, OpenClusters *open, uint64_t count, RecordVisitor visitor) {
    while (open->running.count < count) {
        Cluster cluster;
        cluster.count = source_open_cluster(source, &open->next, cluster.blocks);
        if (!cluster.count)
            return;
        for (size_t rank = 0; visitor.begin_warp && rank < cluster.count; rank++) {
            for (unsigned warp = 0; warp < warps_per_block(&source->launch); warp++)
                visitor.begin_warp(visitor.context, cluster.blocks[rank]->index, warp);
        }
        ARRAY_PUSH(&open->running, cluster);
    }
}

static void close_cluster(Source *source, const Cluster *cluster) {
    for (size_t rank = 0; rank < cluster->count; rank++)
        source->ops->close_block(source, cluster->blocks[rank]);
}

// Clusters run one at a time, which keeps the host's cache warm. While they linger their number
// doubles, up to as many as the GPU would hold.
static void walk_in_turns(Source *source, RecordVisitor visitor) {
    uint64_t most = max_u64(source->resident_blocks / volume(source->launch.cluster), 1);
    OpenClusters open = {0};
    Cycle clock = 0; // counts instructions, so that a loop that watches it ends
    bool stopped = false;
    for (bool lingered = false; !stopped;) {
        uint64_t wanted = source->shares_out_work ? most : lingered ? 2 * open.running.count : 1;
        open_up_to(source, &open, min_u64(wanted, most), visitor);
        stopped = !open.running.count;
        lingered = false;
        size_t kept = 0;
        ARRAY_FOR_EACH(const Cluster, cluster, &open.running) {
            Round round = stopped ? (Round){0} : run_round(source, cluster, visitor, &clock);
            lingered |= round.lingered;
            stopped |= round.stopped || failed(source->error);
            if (round.unfinished)
                open.running.items[kept++] = *cluster;
            else
                close_cluster(source, cluster);
        }
        open.running.count = kept;
    }
    ARRAY_FOR_EACH(const Cluster, cluster, &open.running)
        close_cluster(source, cluster);
    free(open.running.items);
}

bool source_walk(Source *source, RecordVisitor visitor) {
    if (source->resident_blocks) {
        walk_in_turns(source, visitor);
        return !failed(source->error);
    }
    bool wanted = true;
    SourceBlock *block = NULL;
    for (uint64_t next = 0; wanted && (block = source->ops->open_block(source, next));) {
        wanted = walk_block(source, block, visitor);
        next = block->index + 1;
        source->ops->close_block(source, block);
    }
    return !failed(source->error);
}
