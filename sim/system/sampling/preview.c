#include "sim/system/sampling/preview.h"

#include "sim/base/spread.h"
#include "sim/source/walk.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

enum {
    FEWEST_CLUSTERS = 6,
    ONE_CLUSTER_IN = 128,
    // Records of shared memory are many, so only the first few clusters give them.
    CLUSTERS_WITH_SHARED = 3,
    // In instructions. Once clusters have run this many, only uncertainty of the total calls for
    // more.
    AMPLE_WORK = 1 << 24,
};

#define WANTED_ERROR 0.004

typedef struct {
    uint64_t index, executed, hash;
} Seen;

typedef struct {
    Tally *tallies;
    uint64_t global_sectors;
} ClusterWork;

typedef struct {
    Source *source;
    PreviewDepth depth;
    uint64_t clusters, patience;
    bool lost_patience;
    ClusterWork last;        // of the cluster that ran last
    ClusterWork ends, inner; // sums: of the first and the last cluster, and of those between
    ARRAY(Seen) seen;        // of those between
    AccessSummary *accesses;
    uint64_t clusters_run;
} Previewer;

static bool count_record(void *context, const Record *record) {
    Previewer *previewer = context;
    tally_record(previewer->last.tallies, record);
    if (previewer->last.tallies[record->instruction].wants_records)
        previewer->last.global_sectors += accesses_add(previewer->accesses, record);
    return true;
}

static uint64_t mmas_run(const Previewer *previewer) {
    const Launch *launch = &previewer->source->launch;
    uint64_t count = 0;
    for (size_t i = 0; i < launch->code.count; i++) {
        const Instruction *instruction = &launch->code.items[i];
        if (instruction->unit == UNIT_TENSOR || instruction->action == ACTION_QUEUED_MMA)
            count += previewer->last.tallies[i].executed;
    }
    return count;
}

static bool walk_cluster(Previewer *previewer, const Cluster *cluster) {
    Source *source = previewer->source;
    RecordVisitor visitor = {NULL, count_record, previewer, previewer->last.tallies};
    if (!source->domain_ops) {
        for (size_t rank = 0; rank < cluster->count; rank++)
            source_walk_block(source, cluster->blocks[rank], visitor);
        return !failed(source->error);
    }
    Cycle clock = 0;
    Round round;
    // A cluster that still multiplies matrices is at work, and not waiting for another.
    uint64_t mmas = 0;
    uint64_t before = 0;
    do {
        round = walk_alone(source, cluster, visitor, &clock, clock + previewer->patience);
        before = mmas;
        mmas = mmas_run(previewer);
    } while (round.unfinished && round.advanced && mmas > before && clock < MOST_PATIENCE);
    previewer->lost_patience |= round.unfinished && round.advanced;
    return !round.unfinished && source->domain_ops->begin_dry_run(source->executor, 0);
}

// A cluster that a trace lacks has no work.
static bool run_cluster(Previewer *previewer, uint64_t index, uint64_t cancellations, Seen *seen) {
    Source *source = previewer->source;
    const Launch *launch = &source->launch;
    Tally *tallies = previewer->last.tallies;
    bool with_shared = previewer->clusters_run++ < CLUSTERS_WITH_SHARED;
    for (size_t i = 0; i < launch->code.count; i++)
        tallies[i] = (Tally){.wants_records = accesses_want(&launch->code.items[i], with_shared)};
    previewer->last.global_sectors = 0;
    if (source->domain_ops && !source->domain_ops->begin_dry_run(source->executor, cancellations))
        return false;
    uint64_t first = index * volume(launch->cluster);
    uint64_t next = first;
    Cluster cluster;
    bool is_there = open_cluster(source, &next, (RecordVisitor){0}, &cluster) &&
                    cluster.blocks[0]->index == first;
    bool ended = !is_there || walk_cluster(previewer, &cluster);
    close_cluster(source, &cluster);
    *seen = (Seen){.index = index};
    for (size_t i = 0; i < launch->code.count; i++) {
        uint64_t counts[] = {i, tallies[i].executed, tallies[i].enabled_lanes};
        seen->executed += tallies[i].executed;
        seen->hash += tallies[i].executed ? XXH3_64bits(counts, sizeof counts) : 0;
    }
    return ended && !failed(source->error);
}

static void add_last(const Previewer *previewer, ClusterWork *sum) {
    for (size_t i = 0; i < previewer->source->launch.code.count; i++)
        tally_merge(&sum->tallies[i], &previewer->last.tallies[i]);
    sum->global_sectors += previewer->last.global_sectors;
}

static int by_index(const void *a, const void *b) {
    uint64_t first = ((const Seen *)a)->index;
    uint64_t second = ((const Seen *)b)->index;
    return (first > second) - (first < second);
}

static int by_hash(const void *a, const void *b) {
    uint64_t first = ((const Seen *)a)->hash;
    uint64_t second = ((const Seen *)b)->hash;
    return (first > second) - (first < second);
}

// The standard error of the mean. The places are evenly spread, so a trend adds nothing to it, and
// only the differences between neighbours count.
static double error_of_mean(Previewer *previewer, uint64_t among) {
    Seen *seen = previewer->seen.items;
    size_t count = previewer->seen.count;
    if (count == among)
        return 0;
    qsort(seen, count, sizeof *seen, by_index);
    double sum = (double)seen[0].executed;
    double squares = 0;
    for (size_t i = 1; i < count; i++) {
        sum += (double)seen[i].executed;
        squares += pow((double)seen[i].executed - (double)seen[i - 1].executed, 2);
    }
    return sqrt(squares / 2 * (1 - (double)count / (double)among)) / fmax(sum, 1);
}

// Doubles its sample until that tells the mean well enough. `typical` is a guess at that mean.
static bool run_inner_clusters(Previewer *previewer, uint64_t among, uint64_t typical,
                               double *error) {
    uint64_t step = golden_step(among);
    uint64_t place = 0;
    uint64_t ample = divide_up(AMPLE_WORK, max_u64(typical, 1));
    for (uint64_t wanted = max_u64(FEWEST_CLUSTERS, min_u64(among / ONE_CLUSTER_IN, ample));;
         wanted *= 2) {
        while (previewer->seen.count < min_u64(wanted, among)) {
            Seen seen;
            place = (place + step) % among;
            if (!run_cluster(previewer, 1 + place, 0, &seen))
                return false;
            ARRAY_PUSH(&previewer->seen, seen);
            add_last(previewer, &previewer->inner);
        }
        *error = error_of_mean(previewer, among);
        if (*error <= WANTED_ERROR || previewer->depth == PREVIEW_TO_RECOGNISE)
            return true;
    }
}

static uint64_t mixed(uint64_t a, double a_weight, uint64_t b, double b_weight) {
    return (uint64_t)llround(fmax(a_weight * (double)a + b_weight * (double)b, 0));
}

static void estimate(const Previewer *previewer, double ends_weight, double inner_weight,
                     Preview *preview) {
    const ClusterWork *ends = &previewer->ends;
    const ClusterWork *inner = &previewer->inner;
    size_t count = previewer->source->launch.code.count;
    preview->tallies = NEW_ARRAY(Tally, count);
    for (size_t i = 0; i < count; i++) {
        const Tally *a = &ends->tallies[i];
        const Tally *b = &inner->tallies[i];
        preview->tallies[i] = (Tally){
            .executed = mixed(a->executed, ends_weight, b->executed, inner_weight),
            .active_lanes = mixed(a->active_lanes, ends_weight, b->active_lanes, inner_weight),
            .enabled_lanes = mixed(a->enabled_lanes, ends_weight, b->enabled_lanes, inner_weight)};
        preview->executed += preview->tallies[i].executed;
    }
    preview->global_sectors =
        mixed(ends->global_sectors, ends_weight, inner->global_sectors, inner_weight);
}

// Only the resident clusters start, and they take over the work of all the others. One run without
// doing so and one with tell the two parts apart.
static bool preview_shared_work(Previewer *previewer, uint64_t resident, Preview *preview) {
    Seen seen;
    if (!run_cluster(previewer, 0, 0, &seen))
        return false;
    add_last(previewer, &previewer->ends);
    if (!run_cluster(previewer, 0, 1, &seen))
        return false;
    add_last(previewer, &previewer->inner);
    double taken_over = (double)(previewer->clusters - resident);
    estimate(previewer, (double)resident - taken_over, taken_over, preview);
    preview->groups = 1;
    preview->longest = 1;
    return true;
}

// Edges are often special, so the first and the last cluster stand only for themselves.
static bool preview_own_work(Previewer *previewer, Preview *preview) {
    Seen ends[2] = {0};
    uint64_t end_count = min_u64(previewer->clusters, 2);
    uint64_t among = previewer->clusters - end_count;
    for (uint64_t i = 0; i < end_count; i++) {
        if (!run_cluster(previewer, i * (previewer->clusters - 1), 0, &ends[i]))
            return false;
        add_last(previewer, &previewer->ends);
    }
    if (among && !run_inner_clusters(previewer, among, min_u64(ends[0].executed, ends[1].executed),
                                     &preview->error))
        return false;
    estimate(previewer, 1, (double)among / (double)max_u64(previewer->seen.count, 1), preview);
    for (uint64_t i = 0; i < end_count; i++)
        ARRAY_PUSH(&previewer->seen, ends[i]);
    Seen *seen = ARRAY_RESERVE(&previewer->seen, 1);
    qsort(seen, previewer->seen.count, sizeof *seen, by_hash);
    uint64_t longest = 0;
    for (size_t i = 0; i < previewer->seen.count; i++) {
        preview->groups += !i || seen[i].hash != seen[i - 1].hash;
        longest = max_u64(longest, seen[i].executed);
    }
    preview->longest =
        (double)longest * (double)previewer->clusters / (double)max_u64(preview->executed, 1);
    return true;
}

// The first to be dry-run then empties the queue, and leaves nothing for the others.
static bool draws_from_a_queue(const Previewer *previewer, const Preview *preview) {
    const Launch *launch = &previewer->source->launch;
    uint64_t by_the_ends = 0;
    uint64_t draws = 0;
    for (size_t i = 0; i < launch->code.count; i++) {
        uint64_t executed = previewer->ends.tallies[i].executed;
        by_the_ends += executed;
        draws +=
            launch->code.items[i].acts_in_order && launch->code.items[i].action == ACTION_ATOMIC
                ? executed
                : 0;
    }
    return previewer->clusters > 2 && draws > previewer->clusters &&
           by_the_ends > preview->executed / 10 * 9;
}

// A loop that polls is a test of an mbarrier, with the yields, sleeps and branches next to it.
static void mark_polls(const Launch *launch, bool *polls) {
    const Instruction *code = launch->code.items;
    size_t count = launch->code.count;
    for (size_t i = 0; i < count; i++)
        polls[i] = code[i].action == ACTION_MBARRIER_WAIT ||
                   (i && polls[i - 1] && code[i].unit == UNIT_BRANCH);
    for (size_t i = count; i-- > 1;)
        polls[i - 1] |= polls[i] && code[i - 1].unit == UNIT_BRANCH;
}

uint64_t preview_work_in(const Preview *preview, const Tally *tallies, size_t count) {
    uint64_t work = 0;
    for (size_t i = 0; i < count; i++)
        work += preview->polls[i] ? 0 : tallies[i].executed;
    return work;
}

bool preview_launch(const Config *config, Source *source, uint64_t resident, PreviewDepth depth,
                    Preview *preview) {
    const Launch *launch = &source->launch;
    size_t count = launch->code.count;
    Previewer previewer = {.source = source,
                           .depth = depth,
                           .clusters = volume(launch->grid) / volume(launch->cluster),
                           .patience = dry_run_patience(launch),
                           .accesses = accesses_new(config, launch),
                           .last.tallies = NEW_ARRAY(Tally, count),
                           .ends.tallies = NEW_ARRAY(Tally, count),
                           .inner.tallies = NEW_ARRAY(Tally, count)};
    *preview = (Preview){0};
    bool known = source->steals_work && previewer.clusters > resident
                     ? preview_shared_work(&previewer, resident, preview)
                     : preview_own_work(&previewer, preview);
    preview->lost_patience = previewer.lost_patience;
    preview->is_rough = preview->error > WANTED_ERROR;
    preview->pools_work = known && draws_from_a_queue(&previewer, preview);
    if (known) {
        preview->polls = NEW_ARRAY(bool, count);
        mark_polls(launch, preview->polls);
        preview->work = preview_work_in(preview, preview->tallies, count);
        preview->loaded = accesses_ranges(previewer.accesses, true, false);
        preview->stored = accesses_ranges(previewer.accesses, false, true);
        preview->longest_warp = source->domain_ops ? source->executor->longest.instructions : 0;
        preview->touched = accesses_ranges(previewer.accesses, true, true);
        preview->span = lines_in(&preview->loaded) * (LINE_BYTES / SECTOR_BYTES);
        memcpy(preview->costs, previewer.accesses->costs, sizeof preview->costs);
    }
    if (source->domain_ops)
        source->domain_ops->end_dry_runs(source->executor);
    accesses_free(previewer.accesses);
    free(previewer.last.tallies);
    free(previewer.ends.tallies);
    free(previewer.inner.tallies);
    free(previewer.seen.items);
    return known;
}

void preview_match_total(Preview *preview, const Launch *launch) {
    double factor = (double)launch->warp_instructions / (double)max_u64(preview->executed, 1);
    for (Tally *tally = preview->tallies; tally < preview->tallies + launch->code.count; tally++)
        *tally = (Tally){.executed = mixed(tally->executed, factor, 0, 0),
                         .active_lanes = mixed(tally->active_lanes, factor, 0, 0),
                         .enabled_lanes = mixed(tally->enabled_lanes, factor, 0, 0)};
    preview->global_sectors = mixed(preview->global_sectors, factor, 0, 0);
    preview->work = mixed(preview->work, factor, 0, 0);
    preview->executed = launch->warp_instructions;
    preview->error = fabs(factor - 1);
}

void preview_free(Preview *preview) {
    free(preview->tallies);
    free(preview->polls);
    free(preview->loaded.items);
    free(preview->stored.items);
    free(preview->touched.items);
    *preview = (Preview){0};
}
