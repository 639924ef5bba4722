#include "sim/analytic/actions.h"

#include "sim/base/sectors.h"

#include <math.h>

static void count_cluster(const Survey *survey, Actions *actions) {
    const Launch *launch = survey->launch;
    for (size_t i = 0; i < launch->code.count; i++) {
        const Work *work = &survey->work[i];
        count_instruction(actions, &launch->code.items[i],
                          (Executions){work->executed, work->enabled_lanes, launch->lanes});
        for (MmaType type = 0; type < MMA_TYPE_COUNT; type++)
            actions->counts[cost_of_products(type)] += work->products[type];
        actions->counts[COST_SHARED] += work->shared_passes;
    }
    for (size_t i = 0; i < survey->access_count; i++)
        actions->counts[COST_CROSSBAR] += survey->accesses[i].sent.sectors;
}

Actions estimate_actions(const Config *config, const Survey *survey, const Traffic *traffic,
                         const Estimate *estimate) {
    Actions actions = {0};
    double *counts = actions.counts;
    count_cluster(survey, &actions);
    for (Cost cost = 0; cost < COST_COUNT; cost++)
        counts[cost] *= (double)survey->clusters;
    double sent = counts[COST_CROSSBAR];
    counts[COST_L1] = traffic->sectors_loaded + sent;
    counts[COST_CROSSBAR] = traffic->l1_missed + sent;
    // Only what a partition lacks has to come from a line's home.
    double far = config->l2_private ? 0 : 1 - 1 / (double)config->l2_partitions;
    counts[COST_L2_LINK] = far * (traffic->l2_missed + sent);
    counts[COST_L2] = counts[COST_CROSSBAR] + counts[COST_L2_LINK];
    counts[COST_LLC] = config->llc_size ? traffic->l2_missed + sent : 0;
    count_dram_bytes(&actions, estimate->dram_bytes, (double)config->dram_row_size);
    double blocks = (double)(survey->clusters * volume(survey->launch->cluster));
    counts[COST_SM_CYCLE] = fmin(blocks, (double)config->sm_count) *
                            (estimate->time - estimate->launch) * estimate->hertz / 1e9;
    return actions;
}
