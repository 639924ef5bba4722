#include "sim/system/estimator.h"

#include "sim/analytic/footprint.h"
#include "sim/core/program.h"
#include "sim/rules/occupancy.h"
#include "sim/system/assumed.h"

#include <math.h>

static uint64_t resident_of(const Config *config, const Launch *launch, Occupancy occupancy) {
    return is_excerpt(launch)
               ? occupancy.blocks * launch->excerpt.sms
               : resident_clusters(config, occupancy.blocks, volume(launch->cluster));
}

static bool sample(Estimator *estimator, Source *source, Occupancy occupancy, bool brief) {
    const Config *config = estimator->config;
    const Launch *launch = &source->launch;
    uint32_t unused = 0;
    estimator->surveyor =
        surveyor_create(config, source, resident_of(config, launch, occupancy), brief);
    if (source->runs_once || name_table_find(&estimator->inseparable, launch->mangled, &unused))
        return false;
    if (surveyor_sample(estimator->surveyor))
        return true;
    name_table_add(&estimator->inseparable, launch->mangled);
    return false;
}

Source *estimator_begin(Estimator *estimator, Source *source, Occupancy occupancy) {
    bool is_known = sample(estimator, source, occupancy, false) || failed(source->error);
    estimator->source = source;
    estimator->watched = is_known ? NULL : surveyor_watch(estimator->surveyor, source);
    return estimator->watched;
}

static uint64_t over_launch(const Survey *survey, double in_a_cluster) {
    return (uint64_t)llround(in_a_cluster * (double)survey->clusters);
}

static void count_from_survey(const Survey *survey, Counters *counters) {
    const Launch *launch = survey->launch;
    for (size_t i = 0; i < launch->code.count; i++) {
        const Work *work = &survey->work[i];
        count_executions(
            counters, &launch->code.items[i],
            &(InstructionCounters){.executed = over_launch(survey, work->executed),
                                   .active_lanes = over_launch(survey, work->active_lanes),
                                   .enabled_lanes = over_launch(survey, work->enabled_lanes)});
    }
    counters->blocks = survey->clusters * volume(launch->cluster);
    counters->warps = counters->blocks * warps_per_block(launch);
    if (launch->warp_instructions) {
        InstructionCounters *total = &counters->total;
        total->active_lanes = (uint64_t)llround(ratio(total->active_lanes, total->enabled_lanes) *
                                                (double)launch->thread_instructions);
        total->executed = launch->warp_instructions;
        total->enabled_lanes = launch->thread_instructions;
    }
}

static Migration bring_pages(const Estimator *estimator, const Survey *survey) {
    Migration migration = {0};
    if (estimator->pages->resident == estimator->pages->managed)
        return migration;
    Footprint footprint;
    footprint_build(&footprint, survey, survey->clusters);
    ARRAY_FOR_EACH(const Region, region, &footprint.regions) {
        Range range = region->range;
        Movement movement = pages_bring(estimator->pages, range.first * LINE_BYTES,
                                        (range.end - range.first) * LINE_BYTES);
        add_movement(&migration, movement);
    }
    footprint_free(&footprint);
    return migration;
}

// Beside the cycle model, which has moved the pages already, it goes by what that counted.
static Migration migration_of(const Estimator *estimator, const Survey *survey,
                              const KernelResult *result) {
    const Counters *counted = &result->counters;
    return result->timed ? (Migration){(double)counted->page_faults, (double)counted->pages_evicted,
                                       (double)counted->bytes_migrated_in,
                                       (double)counted->bytes_migrated_out}
                         : bring_pages(estimator, survey);
}

void estimator_end(Estimator *estimator, KernelResult *result, bool counts) {
    const Config *config = estimator->config;
    Launch *launch = &estimator->source->launch;
    source_close(estimator->watched);
    if (!failed(estimator->source->error)) {
        const Survey *survey = surveyor_finish(estimator->surveyor);
        result->estimate = estimate_launch(
            config, survey, result->occupancy, resident_of(config, launch, result->occupancy),
            migration_of(estimator, survey, result), &estimator->history);
        if (counts)
            count_from_survey(survey, &result->counters);
        if (is_excerpt(launch))
            note_assumption(config, launch);
    }
    surveyor_free(estimator->surveyor);
}

void estimator_pass(Estimator *estimator, Source *source, Occupancy occupancy) {
    if (sample(estimator, source, occupancy, true)) {
        const Survey *survey = surveyor_finish(estimator->surveyor);
        leave_in_history(estimator->config, survey, &estimator->history);
        bring_pages(estimator, survey);
    }
    surveyor_free(estimator->surveyor);
}

void estimator_free(Estimator *estimator) {
    history_free(&estimator->history);
    name_table_free(&estimator->inseparable);
}
