// Which clusters a survey visits, and how their sums stand for the rest.
#include "sim/analytic/overlap.h"
#include "sim/analytic/visit.h"
#include "sim/base/spread.h"
#include "sim/source/filter.h"
#include "sim/source/walk.h"

#include <string.h>

enum {
    // A sample has this many instructions, or one in SAMPLED_ONE_IN if that is more, up to
    // MOST_SAMPLED. It has FEWEST_DRAWS clusters besides those that are planned, unless they would
    // be more than one in DRAWN_ONE_IN.
    FEWEST_SAMPLED = 1 << 17,
    MOST_SAMPLED = 1 << 21,
    SAMPLED_ONE_IN = 256,
    FEWEST_DRAWS = 6,
    DRAWN_ONE_IN = 48,
    WATCHED_DRAWS = 24,

    STEPS_KEPT = 1 << 19, // in a specimen; with twice as many in all, no more are taken
    TURN_LENGTH = 8,      // short, so that warps use their lines in about the order of hardware
};

// The clusters whose lines are compared: the middle one, the one before it along each axis, and the
// one before it on its SM.
enum { MIDDLE = GRID_AXES, SM_MATE, RELATIVES };
#define NO_CLUSTER UINT64_MAX

typedef struct {
    uint64_t index;
    Visit visit;
} Watched;

struct Surveyor {
    const Config *config;
    Source *source;
    uint64_t resident;
    bool brief;
    Survey survey;
    Stratum ends, inner;
    uint64_t relatives[RELATIVES];
    Lines lines[RELATIVES];
    ARRAY(uint64_t) planned;
    uint64_t step, draws; // through the others
    uint64_t steps_kept;
    ARRAY(double) by_subcore;
    ARRAY(Watched) watched;
};

static bool may_leave_sm(const Instruction *instruction) {
    return instruction->action == ACTION_BULK_COPY ||
           (instruction->unit == UNIT_LSU && instruction->space != SPACE_SHARED &&
            instruction->space != SPACE_NONE);
}

static Stratum new_stratum(const Survey *survey) {
    return (Stratum){.work = NEW_ARRAY(Work, survey->launch->code.count + 1),
                     .accesses = NEW_ARRAY(Accesses, survey->access_count + 1)};
}

static bool has_block_from(Source *source, uint64_t index) {
    SourceBlock *block = source->ops->open_block(source, index);
    if (block)
        source->ops->close_block(source, block);
    return block;
}

// Where clusters take over one another's work, only the first ever start.
static uint64_t count_clusters(Source *source, uint64_t resident) {
    uint64_t size = volume(source->launch.cluster);
    uint64_t absent = volume(source->launch.grid) / size;
    if (source->domain_ops)
        return source->steals_work ? min_u64(absent, resident) : absent;
    uint64_t present = has_block_from(source, (absent - 1) * size) ? absent - 1 : 0;
    while (present + 1 < absent) {
        uint64_t middle = present + (absent - present) / 2;
        *(has_block_from(source, middle * size) ? &present : &absent) = middle;
    }
    return present + 1;
}

static bool is_planned(const Surveyor *surveyor, uint64_t index) {
    ARRAY_FOR_EACH(const uint64_t, planned, &surveyor->planned) {
        if (*planned == index)
            return true;
    }
    return false;
}

static void plan(Surveyor *surveyor, uint64_t index) {
    if (index < surveyor->survey.clusters && !is_planned(surveyor, index))
        ARRAY_PUSH(&surveyor->planned, index);
}

static void plan_sample(Surveyor *surveyor) {
    Survey *survey = &surveyor->survey;
    const Launch *launch = survey->launch;
    uint64_t sizes[GRID_AXES] = {launch->grid.x / launch->cluster.x,
                                 launch->grid.y / launch->cluster.y,
                                 launch->grid.z / launch->cluster.z};
    if (survey->clusters * volume(launch->cluster) < volume(launch->grid))
        memcpy(sizes, (uint64_t[]){survey->clusters, 1, 1}, sizeof sizes);
    uint64_t strides[GRID_AXES] = {1, sizes[0], sizes[0] * sizes[1]};
    uint64_t middle = 0;
    for (unsigned axis = 0; axis < GRID_AXES; axis++)
        middle += sizes[axis] / 2 * strides[axis];
    for (unsigned axis = 0; axis < GRID_AXES; axis++) {
        survey->axes[axis] = (double)sizes[axis];
        surveyor->relatives[axis] = sizes[axis] > 1 ? middle - strides[axis] : NO_CLUSTER;
    }
    uint64_t round = max_u64(surveyor->config->sm_count / volume(launch->cluster), 1);
    surveyor->relatives[MIDDLE] = middle;
    surveyor->relatives[SM_MATE] = middle >= round ? middle - round : middle + round;
    plan(surveyor, middle);
    plan(surveyor, 0);
    plan(surveyor, survey->clusters - 1);
    for (unsigned i = 0; i < RELATIVES; i++)
        plan(surveyor, surveyor->relatives[i]);
    surveyor->step = golden_step(survey->clusters);
}

// Evenly spread over those that are not planned. NO_CLUSTER when none is left.
static uint64_t draw(Surveyor *surveyor) {
    while (surveyor->draws < surveyor->survey.clusters) {
        uint64_t index = surveyor->draws++ * surveyor->step % surveyor->survey.clusters;
        if (!is_planned(surveyor, index))
            return index;
    }
    return NO_CLUSTER;
}

static void start_afresh(Surveyor *surveyor) {
    const Launch *launch = &surveyor->source->launch;
    Survey *survey = &surveyor->survey;
    *survey = (Survey){.launch = launch,
                       .clusters = count_clusters(surveyor->source, surveyor->resident),
                       .access_index = NEW_ARRAY(uint32_t, launch->code.count + 1)};
    for (size_t i = 0; i < launch->code.count; i++)
        survey->access_index[i] =
            may_leave_sm(&launch->code.items[i]) ? (uint32_t)survey->access_count++ : NO_ACCESSES;
    survey->reaches = NEW_ARRAY(Reach, survey->access_count + 1);
    surveyor->ends = new_stratum(survey);
    surveyor->inner = new_stratum(survey);
    for (uint64_t i = 0; i < surveyor->config->sm_subcores; i++)
        ARRAY_PUSH(&surveyor->by_subcore, 0);
    plan_sample(surveyor);
}

Surveyor *surveyor_create(const Config *config, Source *source, uint64_t resident, bool brief) {
    Surveyor *surveyor = NEW(Surveyor);
    *surveyor = (Surveyor){
        .config = config, .source = source, .resident = max_u64(resident, 1), .brief = brief};
    start_afresh(surveyor);
    return surveyor;
}

static void free_trail(Trail *trail) {
    free(trail->steps.items);
    free(trail->cues.items);
}

static void discard(Surveyor *surveyor) {
    Survey *survey = &surveyor->survey;
    for (size_t i = 0; i < survey->specimen_count; i++) {
        for (unsigned warp = 0; warp < warps_per_cluster(survey->launch); warp++)
            free_trail(&survey->specimens[i].warps[warp]);
        free(survey->specimens[i].warps);
    }
    for (unsigned i = 0; i < RELATIVES; i++)
        free(surveyor->lines[i].places);
    free(survey->access_index);
    free(survey->reaches);
    free(surveyor->ends.work);
    free(surveyor->ends.accesses);
    free(surveyor->inner.work);
    free(surveyor->inner.accesses);
    free(surveyor->planned.items);
    free(surveyor->by_subcore.items);
    free(surveyor->watched.items);
    *surveyor = (Surveyor){.config = surveyor->config,
                           .source = surveyor->source,
                           .resident = surveyor->resident,
                           .brief = surveyor->brief};
}

void surveyor_free(Surveyor *surveyor) {
    discard(surveyor);
    free(surveyor);
}

// Edges are often special, so the first and the last cluster stand only for themselves.
static Visit begin_visit(Surveyor *surveyor, uint64_t index, bool keeps_trails) {
    Survey *survey = &surveyor->survey;
    unsigned warps = warps_per_cluster(survey->launch);
    bool is_at_an_end = index == 0 || index == survey->clusters - 1;
    return (Visit){.config = surveyor->config,
                   .survey = survey,
                   .stratum = is_at_an_end ? &surveyor->ends : &surveyor->inner,
                   .warps = NEW_ARRAY(VisitedWarp, warps),
                   .most_steps = keeps_trails && !surveyor->brief ? STEPS_KEPT / warps : 0,
                   .is_middle = index == surveyor->relatives[MIDDLE]};
}

static void end_visit(Surveyor *surveyor, uint64_t index, Visit *visit) {
    Survey *survey = &surveyor->survey;
    unsigned warps = warps_per_cluster(survey->launch);
    visit->stratum->clusters++;
    visit->stratum->executed += (double)visit->clock;
    Trail *trails = visit->most_steps ? NEW_ARRAY(Trail, warps) : NULL;
    for (unsigned warp = 0; warp < warps; warp++) {
        const Trail *trail = &visit->warps[warp].trail;
        size_t subcore = warp % warps_per_block(survey->launch) % surveyor->by_subcore.count;
        surveyor->by_subcore.items[subcore] += (double)trail->executed;
        survey->longest = fmax(survey->longest, (double)trail->executed);
        surveyor->steps_kept += trail->steps.count;
        if (trails)
            trails[warp] = *trail;
    }
    if (trails)
        survey->specimens[survey->specimen_count++] =
            (Specimen){trails, (double)visit->clock, visit->stratum == &surveyor->ends};
    // One cluster may be two relatives, and then the first has its lines.
    unsigned relative = 0;
    while (relative < RELATIVES && surveyor->relatives[relative] != index)
        relative++;
    if (relative < RELATIVES)
        surveyor->lines[relative] = visit->lines;
    else
        free(visit->lines.places);
    free(visit->warps);
}

// Returns false if the warp has ended.
static bool run_time_slice(Source *source, SourceWarp *warp, unsigned index, Visit *visit) {
    Path path;
    Record record;
    for (unsigned done = 0; done < TURN_LENGTH; done++) {
        if (!source->ops->peek(warp, &path))
            return false;
        if (path.blocked)
            break;
        source->ops->issue(warp, visit->clock, &record);
        if (failed(source->error))
            return false;
        visit_record(visit, index, &record);
    }
    return true;
}

// False if it does not end.
static bool walk_cluster(Source *source, const Cluster *cluster, Visit *visit) {
    unsigned in_block = warps_per_block(&source->launch);
    unsigned count = in_block * (unsigned)cluster->count;
    uint64_t patience = source->domain_ops ? dry_run_patience(&source->launch) : UINT64_MAX;
    unsigned *running = NEW_ARRAY(unsigned, count);
    for (unsigned i = 0; i < count; i++)
        running[i] = i;
    for (uint64_t before = NEVER; count && before != visit->clock && visit->clock < patience;) {
        before = visit->clock;
        unsigned kept = 0;
        for (unsigned i = 0; i < count; i++) {
            unsigned index = running[i];
            if (run_time_slice(source, cluster->blocks[index / in_block]->warps[index % in_block],
                               index, visit))
                running[kept++] = index;
        }
        count = kept;
    }
    free(running);
    return !count;
}

// A cluster that a trace lacks has no work.
static bool sample_cluster(Surveyor *surveyor, uint64_t index) {
    Source *source = surveyor->source;
    const Survey *survey = &surveyor->survey;
    uint64_t size = volume(source->launch.cluster);
    uint64_t taken_over = (volume(source->launch.grid) / size - 1 - index) / survey->clusters;
    if (source->domain_ops && !source->domain_ops->begin_dry_run(source->executor, taken_over))
        return false;
    uint64_t next = index * size;
    Cluster cluster;
    bool is_there = open_cluster(source, &next, (RecordVisitor){0}, &cluster) &&
                    cluster.blocks[0]->index == index * size;
    Visit visit = begin_visit(surveyor, index,
                              survey->specimen_count < MOST_SPECIMENS &&
                                  surveyor->steps_kept < 2 * STEPS_KEPT);
    bool ended = !is_there || walk_cluster(source, &cluster, &visit);
    ended =
        ended && (!source->domain_ops || source->domain_ops->begin_dry_run(source->executor, 0));
    close_cluster(source, &cluster);
    end_visit(surveyor, index, &visit);
    return ended && !failed(source->error);
}

static bool wants_more(const Surveyor *surveyor, uint64_t drawn) {
    double visited = surveyor->ends.clusters + surveyor->inner.clusters;
    double executed = surveyor->ends.executed + surveyor->inner.executed;
    double clusters = (double)surveyor->survey.clusters;
    double wanted =
        clamp(executed / visited * clusters / SAMPLED_ONE_IN, FEWEST_SAMPLED, MOST_SAMPLED);
    return !surveyor->brief && (fmax(executed, visited) < wanted ||
                                (drawn < FEWEST_DRAWS && visited * DRAWN_ONE_IN < clusters));
}

bool surveyor_sample(Surveyor *surveyor) {
    Source *source = surveyor->source;
    bool known = !failed(source->error);
    ARRAY_FOR_EACH(const uint64_t, index, &surveyor->planned)
        known = known && sample_cluster(surveyor, *index);
    for (uint64_t drawn = 0, index = 0;
         known && wants_more(surveyor, drawn) && (index = draw(surveyor)) != NO_CLUSTER; drawn++)
        known = sample_cluster(surveyor, index);
    if (source->domain_ops)
        source->domain_ops->end_dry_runs(source->executor);
    return known;
}

static Watched *watched_of(const Surveyor *surveyor, const SourceBlock *block) {
    uint64_t index = block->index / volume(surveyor->survey.launch->cluster);
    ARRAY_FOR_EACH(Watched, watched, &surveyor->watched) {
        if (watched->index == index)
            return watched;
    }
    return NULL;
}

static void watch_record(void *context, const SourceBlock *block, unsigned warp, void *state,
                         Record *record) {
    (void)state;
    const Surveyor *surveyor = context;
    const Launch *launch = surveyor->survey.launch;
    Watched *watched = watched_of(surveyor, block);
    unsigned rank = (unsigned)(block->index % volume(launch->cluster));
    if (watched)
        visit_record(&watched->visit, rank * warps_per_block(launch) + warp, record);
}

static void end_watch(void *context) {
    Surveyor *surveyor = context;
    ARRAY_FOR_EACH(Watched, watched, &surveyor->watched)
        end_visit(surveyor, watched->index, &watched->visit);
}

Source *surveyor_watch(Surveyor *surveyor, Source *inner) {
    discard(surveyor);
    start_afresh(surveyor);
    for (size_t i = 0; i < surveyor->planned.count + WATCHED_DRAWS; i++) {
        uint64_t index = i < surveyor->planned.count ? surveyor->planned.items[i] : draw(surveyor);
        if (index != NO_CLUSTER)
            ARRAY_PUSH(&surveyor->watched,
                       (Watched){index, begin_visit(surveyor, index, i < MOST_SPECIMENS)});
    }
    return filter_open(inner, (Filter){surveyor, 0, watch_record, NULL, end_watch});
}

static const Lines *lines_of(const Surveyor *surveyor, unsigned relative) {
    unsigned first = 0;
    while (surveyor->relatives[first] != surveyor->relatives[relative])
        first++;
    return &surveyor->lines[first];
}

static void compare_relatives(Surveyor *surveyor) {
    const Lines *lines = lines_of(surveyor, MIDDLE);
    for (size_t i = 0; i < lines->capacity; i++) {
        const SeenLine *own = &lines->places[i];
        if (!own->used)
            continue;
        SectorMask theirs[RELATIVES];
        for (unsigned relative = 0; relative < RELATIVES; relative++) {
            const SeenLine *seen = lines_find(lines_of(surveyor, relative), own->line);
            theirs[relative] = seen ? seen->fetched : 0;
        }
        Reach *reach = &surveyor->survey.reaches[own->access];
        FOR_EACH_BIT(sector, own->fetched) {
            unsigned set = 0;
            for (unsigned axis = 0; axis < GRID_AXES; axis++)
                set |= (theirs[axis] >> sector & 1) << axis;
            reach->shared_along[set]++;
            reach->shared_in_sm += theirs[SM_MATE] >> sector & 1;
        }
    }
}

// For structs that have only doubles.
static void blend(void *into, double weight, const void *other, double other_weight, size_t bytes) {
    for (size_t at = 0; at < bytes; at += sizeof(double)) {
        double values[2];
        memcpy(&values[0], (const char *)into + at, sizeof(double));
        memcpy(&values[1], (const char *)other + at, sizeof(double));
        double mean = values[0] * weight + values[1] * other_weight;
        memcpy((char *)into + at, &mean, sizeof mean);
    }
}

const Survey *surveyor_finish(Surveyor *surveyor) {
    Survey *survey = &surveyor->survey;
    const Stratum *ends = &surveyor->ends;
    const Stratum *inner = &surveyor->inner;
    double clusters = (double)survey->clusters;
    double weight = share_of(clusters - ends->clusters, inner->clusters) / clusters;
    // A trace knows its total, and the clusters between the ends must make it up.
    if (survey->launch->warp_instructions && inner->executed > 0)
        weight = fmax((double)survey->launch->warp_instructions - ends->executed, inner->executed) /
                 inner->executed / clusters;
    compare_relatives(surveyor);
    survey->work = inner->work;
    survey->accesses = inner->accesses;
    blend(survey->work, weight, ends->work, 1 / clusters,
          survey->launch->code.count * sizeof(Work));
    blend(survey->accesses, weight, ends->accesses, 1 / clusters,
          survey->access_count * sizeof(Accesses));
    survey->executed = inner->executed * weight + ends->executed / clusters;
    survey->share_read = (ends->clusters + inner->clusters) / clusters;
    double most = 0;
    ARRAY_FOR_EACH(const double, executed, &surveyor->by_subcore)
        most = fmax(most, *executed);
    survey->busiest_subcore = fmax(
        share_of(most * (double)surveyor->by_subcore.count, ends->executed + inner->executed), 1);
    return survey;
}
