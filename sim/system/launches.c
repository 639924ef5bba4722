// Starting launches, choosing how each is run, and finishing them.
#include "sim/simt/formation.h"
#include "sim/simt/regroup.h"
#include "sim/system/run.h"
#include "sim/trace/recorder.h"

static void describe_launch(const Config *config, const Launch *launch, KernelResult *result) {
    *result = (KernelResult){
        .mangled = launch->mangled,
        .id = launch->id,
        .stream = launch->stream,
        .grid = {launch->grid.x, launch->grid.y, launch->grid.z},
        .block = {launch->block.x, launch->block.y, launch->block.z},
        .cluster = {launch->cluster.x, launch->cluster.y, launch->cluster.z},
        .registers = launch->registers,
        .shared_bytes = launch->shared_bytes,
        .lanes = launch->lanes,
        .hertz = (double)config->core_clock,
        .notes = &launch->notes,
        .plugin_metrics = plugin_metrics(config->plugins),
        .occupancy = compute_occupancy(config, demand_of(launch)),
        .sm_count = is_excerpt(launch) ? launch->excerpt.sms : config->sm_count,
        .is_excerpt = is_excerpt(launch),
        .subcores = config->sm_subcores,
        .max_warps = config->sm_max_warps,
        .scalar_registers = launch->scalar_registers,
        .is_amd = isa_of(config->gpu_arch) == ISA_AMDGPU,
        .mirrors_writes = config->l2_partitions > 1 && !config->l2_private &&
                          arch_has(config->gpu_arch, HAS_MIRRORED_WRITES),
        .has_llc = config->llc_size != 0,
        .shares_lanes = config->sm_shared_lanes,
        .shared_has_own_pipe = config->shared_own_pipe,
    };
    uint64_t *instances = result->instances;
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        instances[resource] =
            resource >= RESOURCE_VECTOR && resource <= RESOURCE_LSU ? config->sm_subcores : 1;
    instances[RESOURCE_ISSUE] =
        divide_up(config->sm_subcores * config->sm_issue_width, config->sm_issue_interval);
    instances[RESOURCE_L2] = instances[RESOURCE_L2_LINK] = config->l2_slices;
    instances[RESOURCE_LLC] = instances[RESOURCE_DRAM] = config->dram_channels;
}

void run_add_layer(Run *run, Source *layer) {
    if (layer)
        run->source = run->layers[run->layer_count++] = layer;
}

void run_untimed(Run *run, UntimedRun *untimed, void (*next)(Run *run)) {
    run->untimed = untimed;
    run->after_untimed = next;
}

void run_check_dependence(Run *run, bool is_known) {
    if (!is_known)
        run->dependence = skipped_dependence(&run->system->skipped, run->opened);
    if (run->dependence == STEERED_BY_SKIPPED_DATA)
        notes_add(&run->opened->launch.notes,
                  "its branches or addresses depend on data that --rest skip may have left "
                  "unwritten, so its time may be wrong");
}

// A preview knows better than the client what the launch writes.
static void mark_skipped_outputs(Run *run) {
    System *system = run->system;
    ARRAY_FOR_EACH(const Range, range, &run->preview.stored)
        skipped_mark(&system->skipped, *range, true);
    if (!run->preview.tallies && system->client.mark_outputs)
        system->client.mark_outputs(system->client.context, &run->job->command);
}

Picoseconds run_time(const Run *run) {
    const System *system = run->system;
    Picoseconds now = run->grid && run->grid->stage == GRID_RUNNING
                          ? time_of_tick(system, ticks_of(system->chip.sm_time))
                          : system->now;
    return max_u64(max_u64(now, run->job->begin), run->job->end);
}

static void end_count(Run *run) {
    const InstructionCounters *total = &run->result.counters.total;
    untimed_count(run->untimed, &run->result.counters);
    if (!failed(&run->error))
        source_check_totals(run->source, total->executed, total->enabled_lanes);
}

static void finish_count(Run *run) {
    end_count(run);
    run_finish(run);
}

static void finish_estimate(Run *run) {
    System *system = run->system;
    const Config *config = system->config;
    KernelResult *result = &run->result;
    if (run->untimed)
        end_count(run);
    estimator_end(&system->estimator, result, !run->untimed);
    run->is_estimated = false;
    result->cycles = result->estimate.cycles;
    result->nanoseconds = result->estimate.time;
    result->hertz = result->estimate.is_known ? result->estimate.hertz : result->hertz;
    result->energy = result->estimate.energy;
    result->launch_cycles =
        result->is_excerpt ? 0 : launch_latency_cycles(config) + 2 * config->launch_block_latency;
    if (!run->untimed && run->source->domain_ops)
        note_spoilt_output(run);
    if (system->options.max_cycles && result->cycles > system->options.max_cycles &&
        !failed(&run->error))
        report_long_estimate(run, "the analytical model");
    run_finish(run);
}

// A trace that knows its totals need not be read any further.
static void begin_estimate(Run *run) {
    const SystemOptions *options = &run->system->options;
    run_claim_idle_chip(run);
    if (run->watched || (!run->source->launch.warp_instructions && !options->skips_unsampled))
        run_untimed(run, untimed_begin(run->source, NULL, run->system->threads), finish_estimate);
    else
        finish_estimate(run);
}

static void begin_timed(Run *run) {
    System *system = run->system;
    if (system->options.flush_caches) {
        history_free(&system->estimator.history);
        chip_flush_caches(&system->chip);
    }
    if (!system->options.samples || system->options.mode != MODE_CYCLE)
        run_check_dependence(run, false);
    run->is_estimated = mode_estimates(system->options.mode);
    if (run->is_estimated)
        run->watched = estimator_begin(&system->estimator, run->source, run->result.occupancy);
    run->source = run->watched ? run->watched : run->source;
    if (failed(&run->error))
        run_finish(run);
    else if (system->options.mode == MODE_ANALYTIC)
        begin_estimate(run);
    else if (system->options.samples && !run->watched)
        sampled_begin(run);
    else
        timed_begin(run);
}

// A launch that is not timed still leaves its data in the caches.
static void begin_warming(Run *run) {
    System *system = run->system;
    Mode mode = system->options.mode;
    if (mode_estimates(mode))
        estimator_pass(&system->estimator, run->source, run->result.occupancy);
    MemorySystem *warmed = mode_simulates(mode) ? &system->chip.memory : NULL;
    if (warmed && system->options.samples && run->source == run->opened && !failed(&run->error) &&
        sampled_warms_by_preview(run))
        warmed = NULL;
    if (failed(&run->error) || (!warmed && !run->source->domain_ops))
        run_finish(run);
    else
        run_untimed(run, untimed_begin(run->source, warmed, system->threads), finish_count);
}

// The checker and a saved trace are beneath this layer, and so see the program's own warps.
static void form_warps(Run *run) {
    const Config *config = run->system->config;
    const SystemOptions *options = &run->system->options;
    Formation formation = {(unsigned)config->sm_warp_width, config->sm_compaction != 0};
    if (!forms_other_warps(formation, &run->source->launch))
        return;
    if (mode_estimates(options->mode) || options->samples)
        error_set(&run->error, NOWHERE,
                  "%s cannot be combined with %s, which knows only the program's own warps",
                  formation_key(formation),
                  options->samples ? "--sample" : "the analytical model (--mode analytic or both)");
    else
        run_add_layer(run, formation_open(run->source, run->opened, formation));
}

static void describe_formation(const Config *config, const Source *source, KernelResult *result) {
    result->lanes = source->launch.lanes;
    result->max_warps = warp_places(config);
    result->occupancy.warps_per_block = warps_per_block(&source->launch);
    result->is_compacted = source->compacts;
}

static void wrap(Run *run, bool is_timed) {
    const SystemClient *client = &run->system->client;
    run->source = run->opened;
    run->opened->launch.untimed = !is_reported(&run->job->command);
    run->opened->spin_judge = (SpinJudge){judge_spin, count_starved_warps, run};
    bool is_checked = run->system->checker && is_reported(&run->job->command);
    if (run->opened->domain_ops && (is_checked || client->trace))
        run->opened->ops->log_accesses(run->opened);
    if (is_timed)
        run_add_layer(run,
                      regroup_open(run->source, &run->system->chip.hooks, run->counted_by_warps));
    if (is_checked)
        check_launch(run);
    if (client->trace)
        run_add_layer(run, recorder_open(run->source, client->trace, run->job->trace_position));
    if (is_timed && !failed(&run->error))
        form_warps(run);
    if (is_timed && client->watch)
        run_add_layer(run, client->watch(client->context, run->source));
}

static void begin(System *system, Job *job) {
    Run *run = job->run = NEW(Run);
    run->system = system;
    run->job = job;
    job->state = JOB_ACTIVE;
    job->begin = serialises(system) ? max_u64(job->ready, system->chip_free) : job->ready;
    ARRAY_PUSH(&system->runs, run);
    apply_late_writes(system);
    run->opened = system->client.open(system->client.context, job, &run->error);
    bool is_timed = job->command.treatment == LAUNCH_TIMED;
    if (run->opened) {
        wrap(run, is_timed);
        describe_launch(system->config, &run->opened->launch, &run->result);
        if (run->source->forms_warps)
            describe_formation(system->config, run->source, &run->result);
    }
    if (failed(&run->error))
        run_finish(run);
    else if (is_timed && system->options.mode != MODE_FUNCTIONAL)
        begin_timed(run);
    else if (keeps_caches(system))
        begin_warming(run);
    else
        run_untimed(run, untimed_begin(run->source, NULL, system->threads), finish_count);
}

static bool has_room(const System *system) {
    return system->runs.count < (serialises(system) ? 1 : MOST_GRIDS);
}

void launch_start(System *system, Job *job) {
    if (has_room(system))
        begin(system, job);
    else
        line_add(&system->launches, job);
}

static void close_run(Run *run) {
    System *system = run->system;
    const SystemClient *client = &system->client;
    untimed_free(run->untimed);
    forecast_free(&run->forecast);
    preview_free(&run->preview);
    observer_free(&run->observer);
    if (run->grid)
        chip_end_grid(&system->chip, run->grid);
    run->grid = NULL;
    while (run->layer_count)
        source_close(run->layers[--run->layer_count]);
    if (run->opened && client->closing)
        client->closing(client->context, run->job, run->opened, &run->error);
    source_close(run->opened);
    size_t kept = 0;
    for (size_t i = 0; i < system->runs.count; i++) {
        if (system->runs.items[i] != run)
            system->runs.items[kept++] = system->runs.items[i];
    }
    system->runs.count = kept;
    run->job->run = NULL;
    error_free(&run->error);
    free(run);
}

void runs_drop(System *system) {
    if (system->chip.running.count)
        chip_abandon(&system->chip);
    while (system->runs.count) {
        Run *run = system->runs.items[system->runs.count - 1];
        if (!failed(&run->error))
            error_set(&run->error, NOWHERE, "it was given up");
        OpenClusters open = run->grid ? timed_unfinished(run) : (OpenClusters){0};
        close_clusters(run->grid ? run->grid->kernel.source : run->source, &open);
        untimed_free(run->untimed);
        run->untimed = NULL;
        if (run->is_estimated)
            estimator_end(&system->estimator, &run->result, false);
        close_run(run);
    }
}

static void fail(Run *run) {
    System *system = run->system;
    if (run->confirmations && run->grid && run->error.kind == ERROR_SIMULATION)
        chip_explain_starvation(&system->chip, run->grid, &run->error.message);
    // The host's own wait is one of the jobs.
    if (run->confirmations && system->jobs_left > 2) {
        text_add(&run->error.message, "\nThe streams are deadlocked:");
        describe_waits(system, &run->error.message);
    }
    if (system->skipped.count && run->error.kind == ERROR_SIMULATION)
        text_add(&run->error.message,
                 "\n  Its input may be what --rest skip left unwritten; try the run without that");
    system_fail(system, &run->error);
}

void run_finish(Run *run) {
    System *system = run->system;
    Job *job = run->job;
    KernelResult *result = &run->result;
    if (!hook_host_check(&system->chip.hooks, &run->error) || failed(&run->error)) {
        fail(run);
        return;
    }
    for (size_t i = 0; i < count_plugin_metrics(result); i++)
        result->counters.of_plugins[i] += run->counted_by_warps[i];
    if (run->is_estimated)
        estimator_end(&system->estimator, result, false);
    if (run->dependence || run->spoils_output)
        mark_skipped_outputs(run);
    result->early_cycles = min_u64(result->early_cycles, result->cycles);
    result->begin_ns = (double)job->begin / 1000;
    Picoseconds end =
        job->begin + picoseconds_of(result->cycles - result->early_cycles, result->hertz);
    if (result->cycles)
        system->chip_free = max_u64(system->chip_free, end);
    else
        end = run_time(run);
    job->end = max_u64(job->end, end);
    result->end_ns = (double)end / 1000;
    result->ranges = job->command.ranges;
    if (is_reported(&job->command))
        results_deliver(system, job, result);
    if (run->grid && system->chip.running.count == 1)
        governor_rest(system, run->grid->start + result->cycles, end);
    close_run(run);
    job_finish(system, job, end);
    if (system->launches.first) {
        Job *next = line_take(&system->launches);
        next->ready = max_u64(next->ready, end);
        agenda_add(system, next);
    }
}

Slicing runs_take_slices(System *system) {
    Slicing slicing = SLICING_NONE;
    ARRAY_FOR_EACH(Run *const, entry, &system->runs) {
        Run *run = *entry;
        if (!run->untimed)
            continue;
        if (untimed_step(run->untimed)) {
            run->after_untimed(run);
            return SLICING_ENDED;
        }
        if (slicing != SLICING_HOLDS_TIME)
            slicing =
                run->source->launch.function->may_wait ? SLICING_MAY_WAIT : SLICING_HOLDS_TIME;
    }
    return slicing;
}
