#include "sim/analytic/estimate.h"

#include "sim/analytic/actions.h"
#include "sim/analytic/chain.h"
#include "sim/analytic/levels.h"
#include "sim/analytic/overlap.h"
#include "sim/base/sectors.h"
#include "sim/config/peaks.h"
#include "sim/power/power.h"
#include "sim/stats/limiter.h"

// A chain is measured with memory's latency at 0, 1 and this many times its own. It is convex in
// that, and straight from here on.
enum { SLOW_MEMORY = 4, POINTS = 3 };

typedef struct {
    double length[POINTS];
} Curve;

typedef struct {
    const Config *config;
    const Survey *survey;
    const Traffic *traffic;
    double sms, cluster_blocks, clusters, resident, blocks_in_sm;
    double demands[RESOURCE_COUNT]; // cycles: of an SM for a block, or of the GPU for a cluster
    Curve typical, longest;
    Migration migration;
    double cold_start; // what first fetches add to a chain
} Model;

typedef struct {
    double cycles, unloaded;
} Wave;

static double length_at(const Curve *curve, double memory) {
    const double *length = curve->length;
    return memory < 1 ? length[0] + memory * (length[1] - length[0])
                      : length[1] + (memory - 1) * (length[2] - length[1]) / (SLOW_MEMORY - 1);
}

static void add_pipe(Model *model, Unit pipe, uint32_t ticks, double executed) {
    if (resource_of_pipe(pipe) != RESOURCE_COUNT)
        model->demands[resource_of_pipe(pipe)] +=
            executed * in_cycles(ticks) / (double)model->config->sm_subcores;
}

static void find_demands(Model *model, const Chains *chains) {
    const Config *config = model->config;
    const Survey *survey = model->survey;
    double *demands = model->demands;
    for (size_t i = 0; i < survey->launch->code.count; i++) {
        const Work *work = &survey->work[i];
        const PipeUse *use = &chains->uses[i];
        add_pipe(model, use->pipe, use->interval, work->executed);
        add_pipe(model, use->shared_pipe, use->shared_interval, work->executed);
        demands[RESOURCE_TENSOR] += work->mma_cycles;
        demands[RESOURCE_L1] += work->l1_passes * (double)config->l1_pass_cycles;
        demands[RESOURCE_SHARED] +=
            work->shared_passes * (config->shared_own_pipe ? 1 : (double)config->l1_pass_cycles);
        demands[RESOURCE_TMA] += work->copy_lines;
        demands[RESOURCE_CLUSTER] += work->remote / (double)config->cluster_bytes;
    }
    demands[RESOURCE_ISSUE] =
        survey->executed *
        ratio(config->sm_issue_interval, config->sm_issue_width * config->sm_subcores);
    demands[RESOURCE_CROSSBAR] =
        fmax(model->traffic->port_in, model->traffic->port_out) / model->clusters;
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        demands[resource] = is_in_sm(resource) ? demands[resource] / model->cluster_blocks
                                               : model->traffic->cycles[resource] / model->clusters;
    demands[RESOURCE_DISPATCH] = model->cluster_blocks * in_cycles(dispatch_interval_ticks(config));
}

static double longest_warp_of(const Survey *survey, const Specimen *specimen) {
    uint64_t most = 0;
    for (unsigned warp = 0; warp < warps_per_cluster(survey->launch); warp++)
        most = max_u64(most, specimen->warps[warp].executed);
    return (double)most;
}

// The typical cluster's chain is that of the specimens, in proportion to its instructions.
static void find_chains(Model *model, const Chains *chains, bool code_is_warm) {
    static const double factors[POINTS] = {0, 1, SLOW_MEMORY};
    const Survey *survey = model->survey;
    const Specimen *longest = NULL;
    Curve sum = {0};
    double executed = 0;
    for (size_t i = 0; i < survey->specimen_count; i++) {
        const Specimen *specimen = &survey->specimens[i];
        double weight = specimen->is_at_an_end ? 1 : fmax(model->clusters / MOST_SPECIMENS, 1);
        Curve curve;
        for (unsigned point = 0; point < POINTS; point++) {
            curve.length[point] =
                chain_length(chains, specimen, (Conditions){.memory = factors[point]});
            sum.length[point] += weight * curve.length[point];
        }
        executed += weight * specimen->executed;
        if (!longest || curve.length[1] > model->longest.length[1]) {
            longest = specimen;
            model->longest = curve;
        }
    }
    if (!longest)
        return;
    model->cold_start = fmax(chain_length(chains, longest, (Conditions){1, true, !code_is_warm}) -
                                 model->longest.length[1],
                             0);
    for (unsigned point = 0; point < POINTS; point++) {
        model->typical.length[point] = sum.length[point] * share_of(survey->executed, executed);
        model->longest.length[point] *=
            fmax(share_of(survey->longest, longest_warp_of(survey, longest)), 1);
    }
}

// What so many blocks ask of the busiest instance of a resource in their SM.
static double demand_in_sm(const Model *model, Resource resource, double blocks) {
    const Config *config = model->config;
    const double *demands = model->demands;
    bool is_one_pipe =
        !config->shared_own_pipe && (resource == RESOURCE_L1 || resource == RESOURCE_SHARED);
    double demand = blocks * (is_one_pipe ? demands[RESOURCE_L1] + demands[RESOURCE_SHARED]
                                          : demands[resource]);
    if (resource < RESOURCE_ISSUE || resource > RESOURCE_LSU)
        return demand;
    // Warps are dealt round the sub-cores, so blocks of a whole number of rounds load them alike.
    unsigned in_block = warps_per_block(model->survey->launch);
    double rounds = blocks * in_block / (double)config->sm_subcores;
    bool is_asynchronous =
        resource == RESOURCE_TENSOR && config->tensor_group_latency + config->tensor_queue_latency;
    return is_asynchronous                       ? demand
           : in_block % config->sm_subcores == 0 ? demand * model->survey->busiest_subcore
                                                 : demand * ceil(rounds) / rounds;
}

typedef struct {
    double least;            // that the wave can take
    double in_sm, in_memory; // what a block's rivals ask of the busiest resource of each
} Contention;

static Contention contention_of(const Model *model, double clusters, double blocks) {
    const Config *config = model->config;
    double warp_starts = blocks * warps_per_block(model->survey->launch) *
                         in_cycles(ticks_of_fine_cycles(config->launch_warp_interval));
    Contention contention = {.least = warp_starts};
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        double all = clusters * model->demands[resource];
        if (is_in_sm(resource)) {
            all = demand_in_sm(model, resource, blocks);
            double others = overlap_part(0, all, demand_in_sm(model, resource, 1), ORDER_OF_BLOCKS);
            contention.in_sm = fmax(contention.in_sm, others);
        } else if (resource != RESOURCE_DISPATCH) {
            contention.in_memory = fmax(contention.in_memory, all);
        }
        contention.least = fmax(contention.least, all);
    }
    return contention;
}

// What waiting behind DRAM's batches of writes adds to memory's latency, as a share of it. A block
// goes on when the slowest of the reads that it makes together is back.
static double behind_writes(const Model *model, double clusters, double time) {
    const Traffic *traffic = model->traffic;
    const double *length = model->typical.length;
    Latencies latencies = latencies_of(model->config);
    double trip = latencies.l2 + latencies.llc + latencies.dram;
    double trips = fmax((length[2] - length[1]) / (SLOW_MEMORY - 1) / trip, 1);
    double together = traffic->dram_read * SECTOR_BYTES / model->clusters / trips;
    double reading = dram_cycles(model->config, traffic->dram_read * SECTOR_BYTES, 0);
    double writing = (traffic->cycles[RESOURCE_DRAM] - reading) / model->clusters * clusters;
    return write_batch_wait(model->config, together, clamp(writing / time, 0, 1)) / trip;
}

// The time in which the chain, slowed by the load that this time implies, just fits.
static Wave time_wave(const Model *model, double clusters, double blocks, bool is_first) {
    enum { HALVINGS = 40 };
    Contention contention = contention_of(model, clusters, blocks);
    double memory = is_first ? model->traffic->first_wave : 1;
    double fixed = is_first ? model->cold_start : 2 * (double)model->config->launch_block_latency;
    double unloaded = length_at(&model->typical, memory) + fixed;
    double too_short = contention.least;
    double enough = 2 * (contention.least + unloaded) + 1;
    for (unsigned i = 0; i < HALVINGS; i++) {
        double time = (too_short + enough) / 2;
        double in_sm = slowdown(contention.in_sm / time, ORDER_OF_BLOCKS);
        double in_memory = memory * (memory_slowdown(contention.in_memory / time) +
                                     behind_writes(model, clusters, time));
        double needed = in_sm * length_at(&model->typical, in_memory / in_sm) + fixed;
        *(needed <= time ? &enough : &too_short) = time;
    }
    return (Wave){enough, unloaded};
}

static double blocks_on_busiest_sm(const Model *model, double clusters) {
    return fmin(ceil(clusters * model->cluster_blocks / model->sms), model->blocks_in_sm);
}

static Wave time_waves(const Model *model) {
    double at_first = fmin(model->clusters, model->resident);
    double whole = floor((model->clusters - at_first) / model->resident);
    double tail = model->clusters - at_first - whole * model->resident;
    Wave total = time_wave(model, at_first, blocks_on_busiest_sm(model, at_first), true);
    // If its chains set the pace, the last block to start is the last to end. If a resource does,
    // that waits for the first code and data.
    double chained = share_of(total.unloaded, total.cycles);
    total.cycles +=
        chained * at_first * model->demands[RESOURCE_DISPATCH] +
        (1 - chained) * fmin(model->cold_start + model->traffic->first_trip, total.unloaded);
    if (whole > 0) {
        Wave wave = time_wave(model, model->resident, model->blocks_in_sm, false);
        total = (Wave){total.cycles + whole * wave.cycles, total.unloaded + whole * wave.unloaded};
    }
    if (tail > 0) {
        Wave wave = time_wave(model, tail, blocks_on_busiest_sm(model, tail), false);
        total = (Wave){total.cycles + wave.cycles, total.unloaded + wave.unloaded};
    }
    double longest = length_at(&model->longest, model->traffic->first_wave) + model->cold_start;
    return (Wave){fmax(total.cycles, longest), fmax(total.unloaded, longest)};
}

static MmaType type_of(Arithmetic arithmetic) {
    return arithmetic >= ARITHMETIC_FP64_ADD   ? MMA_FP64
           : arithmetic >= ARITHMETIC_FP32_ADD ? MMA_FP32
                                               : MMA_FP16;
}

// Each type of arithmetic is at its own peak, and the tensor cores work beside the lanes.
static void find_roofline(const Model *model, Estimate *estimate) {
    const Config *config = model->config;
    const Launch *launch = model->survey->launch;
    double on_lanes = 0;
    double on_tensor = 0;
    for (size_t i = 0; i < launch->code.count; i++) {
        const Instruction *instruction = &launch->code.items[i];
        const Work *work = &model->survey->work[i];
        Arithmetic arithmetic = instruction->arithmetic;
        bool is_fma = arithmetic == ARITHMETIC_FP16_FMA || arithmetic == ARITHMETIC_FP32_FMA ||
                      arithmetic == ARITHMETIC_FP64_FMA;
        double scalar =
            arithmetic ? work->enabled_lanes * (1 + is_fma) * (1 + instruction->does_two) : 0;
        double matrix = instruction->action == ACTION_COMPUTE
                            ? 2 * work->enabled_lanes / launch->lanes * instruction->mma_products
                            : 0;
        on_lanes += share_of(scalar, lane_peak(config, type_of(arithmetic)));
        on_tensor +=
            share_of(matrix, tensor_peak(config, instruction->mma_type)) + work->mma_peak_seconds;
        for (MmaType type = 0; type < MMA_TYPE_COUNT; type++)
            matrix += 2 * work->products[type];
        estimate->operations += (scalar + matrix) * model->clusters;
    }
    // An excerpt has only its share of the GPU.
    double scale = 1e9 * (double)config->sm_count / model->sms;
    double for_compute = fmax(on_lanes, on_tensor) * model->clusters * scale;
    double for_memory = model->traffic->distinct_bytes / (double)config->dram_bandwidth * scale;
    estimate->roofline = fmax(for_compute, for_memory);
    estimate->roofline_is_dram = for_memory > for_compute;
    estimate->distinct_bytes = model->traffic->distinct_bytes;
}

static Estimate describe(const Model *model) {
    const Config *config = model->config;
    const Traffic *traffic = model->traffic;
    Wave total = time_waves(model);
    double launch = is_excerpt(model->survey->launch) ? 0 : launch_cycles_of(config);
    // The last stores are acknowledged while word of the last block is on its way.
    double drain = traffic->has_writes
                       ? fmax(traffic->write_latency - (double)config->launch_block_latency, 0)
                       : 0;
    double paging = paging_cycles(config, model->migration,
                                  fmin(model->clusters, model->resident) *
                                      warps_per_cluster(model->survey->launch));
    Cycle cycles =
        (Cycle)ceil(fmin(launch + total.cycles + drain + traffic->release + paging, 0x1p62));
    double blocks = model->clusters * model->cluster_blocks;
    Estimate estimate = {
        .is_known = true,
        .cycles = cycles,
        .time = nanoseconds_of(config, cycles),
        .hertz = (double)config->core_clock,
        .launch = in_nanoseconds(config, launch),
        .latency = in_nanoseconds(config, total.unloaded + paging),
        .sm_balance = blocks / model->sms / ceil(blocks / model->sms),
        .waves = model->clusters / model->resident,
        .share_read = model->survey->share_read,
        .l1_hits = clamp(
            share_of(traffic->sectors_loaded - traffic->l1_missed, traffic->sectors_loaded), 0, 1),
        .l2_hits =
            clamp(share_of(traffic->l1_missed - traffic->l2_missed, traffic->l1_missed), 0, 1),
        .dram_bytes = (traffic->dram_read + traffic->dram_written) * SECTOR_BYTES};
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        estimate.needs[resource] = in_nanoseconds(
            config, model->demands[resource] *
                        (is_in_sm(resource) ? ceil(blocks / model->sms) : model->clusters));
    find_roofline(model, &estimate);
    return estimate;
}

static void leave_regions(const Config *config, const Footprint *footprint, History *history) {
    ARRAY(Remnant) remnants = {0};
    ARRAY_FOR_EACH(const Region, region, &footprint->regions) {
        if (region->range.end && !is_excerpt(footprint->survey->launch))
            ARRAY_PUSH(&remnants, remnant_of(footprint, region));
    }
    history_add(history, config, remnants.items, remnants.count);
    free(remnants.items);
}

void leave_in_history(const Config *config, const Survey *survey, History *history) {
    Footprint footprint;
    footprint_build(&footprint, survey, survey->clusters);
    leave_regions(config, &footprint, history);
    footprint_free(&footprint);
}

// All that an estimate needs besides the configuration.
typedef struct {
    const Footprint *footprint;
    const History *history;
    Occupancy occupancy;
    uint64_t resident;
    bool code_is_warm;
    Migration migration;
} Situation;

static Estimate estimate_at(const Config *config, const Situation *situation, Actions *actions) {
    const Survey *survey = situation->footprint->survey;
    const Launch *launch = survey->launch;
    Traffic traffic;
    Chains chains;
    Model model = {.config = config,
                   .survey = survey,
                   .traffic = &traffic,
                   .migration = situation->migration,
                   .sms = (double)(is_excerpt(launch) ? launch->excerpt.sms : config->sm_count),
                   .cluster_blocks = (double)volume(launch->cluster),
                   .clusters = (double)survey->clusters,
                   .resident = (double)situation->resident,
                   .blocks_in_sm = (double)situation->occupancy.blocks};
    traffic_find(&traffic, config, situation->footprint, situation->history, situation->occupancy,
                 model.sms);
    chains_init(&chains, config, survey, &traffic);
    find_demands(&model, &chains);
    find_chains(&model, &chains, situation->code_is_warm);
    Estimate estimate = describe(&model);
    *actions = estimate_actions(config, survey, &traffic, &estimate);
    chains_free(&chains);
    traffic_free(&traffic);
    return estimate;
}

// At a lower clock memory takes fewer cycles, so that each cycle draws more; a few rounds settle
// it.
static Estimate estimate_within_limit(const Config *config, const Situation *situation) {
    enum { MOST_ROUNDS = 8 };
    const double close_enough = 0.998;
    Config clocked = *config;
    Actions actions;
    Estimate estimate = estimate_at(config, situation, &actions);
    if (is_excerpt(situation->footprint->survey->launch))
        return estimate;
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        double hertz = sustained_hertz(config, price_actions(config, &actions),
                                       (Duration){.cycles = (double)estimate.cycles});
        if (hertz >= close_enough * estimate.hertz)
            break;
        clocked.core_clock = (uint64_t)hertz;
        estimate = estimate_at(&clocked, situation, &actions);
    }
    estimate.energy = find_energy(config, &actions, estimate.hertz, estimate.time / 1e9);
    return estimate;
}

Estimate estimate_launch(const Config *config, const Survey *survey, Occupancy occupancy,
                         uint64_t resident, Migration migration, History *history) {
    Footprint footprint;
    footprint_build(&footprint, survey, resident);
    Estimate estimate = estimate_within_limit(
        config, &(Situation){&footprint, history, occupancy, resident,
                             history_add_code(history, survey->launch->code_address), migration});
    leave_regions(config, &footprint, history);
    footprint_free(&footprint);
    return estimate;
}
