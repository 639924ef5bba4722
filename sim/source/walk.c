#include "sim/source/walk.h"

#include <inttypes.h>

// A warp's time slice, in instructions. It ends sooner if the warp has to wait.
enum { TURN_LENGTH = 4096 };

static void run_time_slice(Source *source, SourceWarp *warp, RecordVisitor visitor, Cycle *clock,
                           Round *round) {
    Path path;
    Record record;
    bool may_skip = visitor.tallies && source->ops->fast_forward;
    for (uint64_t done = 0; !round->stopped && source->ops->peek(warp, &path);) {
        if (path.blocked || done == TURN_LENGTH || (done && path.gives_way)) {
            round->unfinished = true;
            round->lingered |= !path.blocked || source->forms_warps;
            return;
        }
        uint64_t issued = 1;
        if (may_skip && !visitor.tallies[path.instruction].wants_records) {
            issued = source->ops->fast_forward(warp, *clock, TURN_LENGTH - done, visitor.tallies);
        } else if (!visitor.record) {
            // A later warp must not fault before this one has printed.
            round->stopped = source->launch.code.items[path.instruction].may_call_host;
            round->unfinished = true;
            return;
        } else {
            source->ops->issue(warp, *clock, &record);
            round->stopped = !visitor.record(visitor.context, &record);
        }
        round->advanced = true;
        *clock += issued;
        done += issued;
    }
}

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

Round run_round(Source *source, const Cluster *cluster, RecordVisitor visitor, Cycle *clock) {
    Round round = {0};
    unsigned warps = warps_per_block(&source->launch);
    for (size_t rank = 0; rank < cluster->count; rank++) {
        for (unsigned warp = 0; warp < warps; warp++)
            run_time_slice(source, cluster->blocks[rank]->warps[warp], visitor, clock, &round);
    }
    return round;
}

Round run_round_or_fail(Source *source, const Cluster *cluster, RecordVisitor visitor,
                        Cycle *clock) {
    Round round = run_round(source, cluster, visitor, clock);
    if (round.unfinished && !round.advanced && !failed(source->error))
        report_deadlock(source, cluster);
    return round;
}

Round walk_alone(Source *source, const Cluster *cluster, RecordVisitor visitor, Cycle *clock,
                 Cycle until) {
    Round round;
    do
        round = run_round(source, cluster, visitor, clock);
    while (round.unfinished && round.advanced && *clock < until);
    source_settle(source, visitor.tallies);
    return round;
}

bool open_cluster(Source *source, uint64_t *next, RecordVisitor visitor, Cluster *cluster) {
    cluster->count = source_open_cluster(source, next, cluster->blocks);
    for (size_t rank = 0; visitor.begin_warp && rank < cluster->count; rank++) {
        for (unsigned warp = 0; warp < warps_per_block(&source->launch); warp++)
            visitor.begin_warp(visitor.context, cluster->blocks[rank]->index, warp);
    }
    return cluster->count;
}

static void open_up_to(Source *source, OpenClusters *open, uint64_t count, RecordVisitor visitor) {
    for (Cluster cluster;
         open->running.count < count && open_cluster(source, &open->next, visitor, &cluster);)
        ARRAY_PUSH(&open->running, cluster);
}

void close_cluster(Source *source, const Cluster *cluster) {
    for (size_t rank = 0; rank < cluster->count; rank++)
        source->ops->close_block(source, cluster->blocks[rank]);
}

// Clusters run one at a time, which keeps the host's cache warm. While they linger their number
// doubles, up to as many as the GPU would hold.
bool walk_clusters(Source *source, OpenClusters *open, RecordVisitor visitor, Cycle until) {
    uint64_t most = max_u64(source->resident_blocks / volume(source->launch.cluster), 1);
    bool stopped = false;
    while (!stopped && open->clock < until) {
        uint64_t wanted = source->steals_work ? most : open->lingered ? 2 * open->running.count : 1;
        open_up_to(source, open, min_u64(wanted, most), visitor);
        stopped = !open->running.count;
        open->lingered = false;
        size_t kept = 0;
        ARRAY_FOR_EACH(const Cluster, cluster, &open->running) {
            Round round =
                stopped ? (Round){0} : run_round_or_fail(source, cluster, visitor, &open->clock);
            open->lingered |= round.lingered;
            stopped |= round.stopped || failed(source->error);
            if (round.unfinished)
                open->running.items[kept++] = *cluster;
            else
                close_cluster(source, cluster);
        }
        open->running.count = kept;
    }
    return stopped;
}

void close_clusters(Source *source, OpenClusters *open) {
    ARRAY_FOR_EACH(const Cluster, cluster, &open->running)
        close_cluster(source, cluster);
    free(open->running.items);
    *open = (OpenClusters){0};
}
