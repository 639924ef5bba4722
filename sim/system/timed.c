// Launches on the chip, under the cycle model.
#include "sim/base/demangle.h"
#include "sim/system/assumed.h"
#include "sim/system/run.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

enum { WINDOWS_PER_REPORT = 16 };

// Hours of simulated time, and small enough to count in ticks.
#define LONGEST_KERNEL (UINT64_C(1) << 44)

// The part of a kernel's launch that a graph has done in advance.
static Cycle cycles_saved(const Run *run) {
    const Config *config = run->system->chip.config;
    return run->job->command.in_graph
               ? min_u64(cycle_at(ticks_of_picoseconds(config, config->host_graph_saving)),
                         launch_latency_cycles(config))
               : 0;
}

void run_claim_idle_chip(Run *run) {
    run->job->begin = max_u64(run->job->begin, run->system->chip_free);
    run->result.early_cycles = cycles_saved(run);
}

// An idle chip's clock goes on from where it stopped, so the host's delays change no kernel's time.
static Cycle choose_start(Run *run) {
    System *system = run->system;
    const Chip *chip = &system->chip;
    if (chip_is_idle(chip) && (serialises(system) || run->job->begin >= system->chip_free)) {
        run_claim_idle_chip(run);
        Cycle start = max_u64(system->chip_resumes, cycle_at(shards_latest(&chip->shards)));
        system->origin_cycle = start + run->result.early_cycles;
        system->origin_time = run->job->begin;
        return start;
    }
    Cycle begin = cycle_at(tick_of_time(system, run->job->begin));
    Cycle horizon = cycle_at(chip->calendar.horizon);
    Cycle early = run->result.early_cycles = min_u64(cycles_saved(run), begin);
    Cycle start =
        max_u64(begin - early, horizon - min_u64(launch_latency_cycles(chip->config), horizon));
    run->job->begin = time_of_tick(system, ticks_of(start + early));
    return start;
}

static Cycle cycle_of_priors(const Run *run) {
    const Job *job = run->job;
    if (job->priors_left)
        return NEVER;
    return job->priors_end > job->begin ? cycle_at(tick_of_time(run->system, job->priors_end)) : 0;
}

static WarpSpan *begin_detail(Detail *detail, const Launch *launch) {
    size_t count = detail->warps.count = launch->excerpt.warp_names.count;
    return memset(ARRAY_RESERVE(&detail->warps, count), 0, count * sizeof(WarpSpan));
}

// An excerpt lasts from the start of its first warp to the end of its last.
static Cycle span_of_warps(Detail *detail, Cycle start) {
    Cycle first = NEVER;
    Cycle span = 0;
    ARRAY_FOR_EACH(const WarpSpan, warp, &detail->warps)
        first = warp->name ? min_u64(first, warp->begin) : first;
    ARRAY_FOR_EACH(WarpSpan, warp, &detail->warps) {
        if (!warp->name)
            continue;
        warp->begin -= first;
        warp->end -= first;
        span = max_u64(span, warp->end);
    }
    ARRAY_FOR_EACH(SmEvent, event, &detail->events) {
        event->begin -= min_u64(first - start, event->begin);
        event->end -= min_u64(first - start, event->end);
    }
    ARRAY_FOR_EACH(ActivityPoint, point, &detail->activity.points)
        point->cycle -= min_u64(first - start, point->cycle);
    return span;
}

void timed_begin(Run *run) {
    System *system = run->system;
    const Config *config = system->config;
    Chip *chip = &system->chip;
    Cycle start = choose_start(run);
    Observing wanted = system->options.observing;
    SmKernel kernel = {
        .source = run->source,
        .occupancy = run->result.occupancy,
        .logs = observer_begin(&run->observer, wanted, &system->events_left, config, start),
        .prior_done = cycle_of_priors(run)};
    if (run->result.is_excerpt) {
        run_add_layer(run, assume_addresses(run->source, &chip->memory, chip->grids_begun));
        kernel.source = run->source;
        kernel.spans = begin_detail(&run->observer.detail, &run->source->launch);
        kernel.ticks_per_shared_sector =
            assume_shared_bandwidth(config, &run->source->launch.excerpt);
    }
    chip->expects_overlap |= chip->running.count != 0;
    const Job *job = run->job;
    run->grid =
        chip_begin_grid(chip, (GridRequest){kernel, start, job->command.priority,
                                            &job->queue->spec.sms, job->command.cooperative});
    governor_admit(run);
    if (run->forecast.preview)
        forecast_begin(&run->forecast, chip, run->grid, &run->result);
}

void run_prior_done(Run *run) {
    if (run->grid && run->grid->stage == GRID_RUNNING)
        chip_tell_prior_done(&run->system->chip, run->grid, cycle_of_priors(run));
}

static void report_stuck(Run *run, const char *problem) {
    const Launch *launch = &run->source->launch;
    char *name = demangle_short(launch->mangled);
    error_set(&run->error, NOWHERE, "kernel %" PRIu64 " (%s) %s:", launch->id, name, problem);
    free(name);
    run->error.kind = ERROR_SIMULATION;
    chip_describe_grid(&run->system->chip, run->grid, &run->error.message);
    ARRAY_FOR_EACH(char *const, defect, &launch->defects)
        text_add(&run->error.message, "\n  the trace is damaged: %s", *defect);
    chip_explain_starvation(&run->system->chip, run->grid, &run->error.message);
}

static void report_too_long(Run *run) {
    char *problem =
        format_string("ran past --max-cycles %" PRIu64, run->system->options.max_cycles);
    report_stuck(run, problem);
    free(problem);
}

void report_long_estimate(Run *run, const char *whose) {
    error_set(&run->error, NOWHERE,
              "kernel %" PRIu64 " would run past --max-cycles %" PRIu64 ", by the estimate of %s",
              run->source->launch.id, run->system->options.max_cycles, whose);
    run->error.kind = ERROR_SIMULATION;
}

static int by_index(const void *a, const void *b) {
    uint64_t first = ((const SourceBlock *)*(void *const *)a)->index;
    uint64_t second = ((const SourceBlock *)*(void *const *)b)->index;
    return (first > second) - (first < second);
}

OpenClusters timed_unfinished(const Run *run) {
    Grid *grid = run->grid;
    BlockList *blocks = &grid->unfinished;
    OpenClusters open = {.next = grid->next_block, .clock = run->system->chip.sm_time};
    uint64_t size = volume(grid_launch(grid)->cluster);
    qsort(ARRAY_RESERVE(blocks, 1), blocks->count, sizeof *blocks->items, by_index);
    for (size_t i = 0; i < blocks->count; i++) {
        SourceBlock *block = blocks->items[i];
        if (!i || block->index / size != ((SourceBlock *)blocks->items[i - 1])->index / size)
            ARRAY_PUSH(&open.running, (Cluster){0});
        Cluster *cluster = &open.running.items[open.running.count - 1];
        cluster->blocks[cluster->count++] = block;
    }
    blocks->count = 0;
    return open;
}

void timed_collect(Run *run, bool is_cut) {
    const Chip *chip = &run->system->chip;
    Cycle end = chip_grid_end(chip, run->grid);
    run->timing = (Timing){.cycles = end - run->grid->start,
                           .instructions = chip_sum_programs(chip, run->grid)->counters,
                           .sampling.share = 1};
    chip_count(chip, run->grid, &run->timing.counters);
    observer_end(&run->observer, chip, run->grid, is_cut ? 0 : end);
}

static void make_result(Run *run, const Program *program) {
    const System *system = run->system;
    const Config *config = system->config;
    const Observing *wanted = &system->options.observing;
    KernelResult *result = &run->result;
    Detail *detail =
        result->is_excerpt || wanted->listing || wanted->most_events ? &run->observer.detail : NULL;
    result->timed = true;
    result->counters = run->timing.counters;
    result->sampling = run->timing.sampling;
    if (result->is_excerpt)
        assume_untraced_load(config, &run->opened->launch.excerpt, &result->counters);
    result->detail = detail;
    result->cycles =
        result->is_excerpt ? span_of_warps(detail, run->grid->start) : run->timing.cycles;
    result->launch_cycles =
        result->is_excerpt
            ? 0
            : min_u64(launch_latency_cycles(config) + 2 * config->launch_block_latency,
                      result->cycles);
    add_sampled_faults(run);
    governor_settle(run, program);
    program_report(program, result, detail);
    assert(warp_cycles_of(&result->counters.total) == result->counters.warp_cycles);
}

void timed_finish(Run *run, const Program *program) {
    System *system = run->system;
    const Timing *timing = &run->timing;
    bool is_whole = run->grid && run->grid->stage == GRID_DONE;
    Cycle bound = system->options.max_cycles;
    if (run->grid && bound && timing->cycles > bound && !failed(&run->error)) {
        if (is_whole)
            report_too_long(run);
        else
            report_long_estimate(run, "--sample");
    }
    if (!failed(&run->error)) {
        make_result(run, program);
        Cycle start = run->grid ? run->grid->start : system->chip_resumes;
        system->chip_resumes = max_u64(max_u64(system->chip_resumes, start + timing->cycles),
                                       cycle_at(shards_latest(&system->chip.shards)));
        const InstructionCounters *total = &run->result.counters.total;
        if (is_whole)
            source_check_totals(run->source, total->executed, total->enabled_lanes);
    }
    if (run->is_sampled && !failed(&run->error))
        sampled_finish(run);
    run_finish(run);
}

static Tick deadline_of(const Run *run) {
    Cycle bound = run->system->options.max_cycles;
    return bound ? ticks_of(run->grid->start + min_u64(bound, LONGEST_KERNEL) + 1) : NEVER;
}

// A deadlock needs no time-out: nothing is due, and blocks are left.
static void look_for_failure(Run *run, Tick next) {
    const Grid *grid = run->grid;
    if (next == NEVER && (grid->is_held || chip_count_starved(&run->system->chip, grid)))
        report_stuck(run, "is deadlocked. A plug-in holds back what could go on");
    else if (next == NEVER && grid->blocks_out && grid->kernel.prior_done != NEVER)
        report_stuck(run, "is deadlocked. No warp can go on, so its barriers do not match");
    else if (next == NEVER && !grid->blocks_out && run->system->chip.running.count == 1)
        report_stuck(run,
                     "cannot start: no GPC of the SMs that its stream may use holds a cluster");
    else if (next != NEVER && next >= deadline_of(run) && grid->blocks_out)
        report_too_long(run);
}

// Returns whether the run has left the chip, which may have changed the list of runs.
static bool review(Run *run, Tick next) {
    System *system = run->system;
    Grid *grid = run->grid;
    if (grid_trigger(grid) != NEVER)
        job_trigger(system, run->job, time_of_tick(system, grid_trigger(grid)));
    observer_look(&run->observer, &system->chip, grid);
    if (hook_host_check(&system->chip.hooks, &run->error) && grid->stage != GRID_DONE &&
        !failed(&run->error))
        look_for_failure(run, next);
    if (failed(&run->error)) {
        run_finish(run);
    } else if (grid->stage == GRID_DONE) {
        timed_collect(run, false);
        timed_finish(run, grid->kernel.programs);
    } else if (run->forecast.preview && grid->stage == GRID_RUNNING &&
               forecast_is_sure(&run->forecast, &system->chip)) {
        sampled_cut(run);
    } else {
        return false;
    }
    return true;
}

static bool is_being_timed(const Run *run) {
    return run->grid && run->grid->stage != GRID_ABANDONED;
}

static void report_progress(const System *system) {
    uint64_t issued = 0;
    ARRAY_FOR_EACH(Grid *const, grid, &system->chip.running)
        issued += chip_count_executions(&system->chip, *grid, NULL);
    progress_report(system->client.progress, (double)issued);
}

// Kernels that do not overlap are not affected by what happens meanwhile.
static Tick end_of_window(const System *system, Picoseconds until) {
    Tick next = calendar_next(&system->chip.calendar);
    Tick stop = serialises(system) ? NEVER : max_u64(tick_of_time(system, until), next + 1);
    stop = min_u64(stop, system->next_look);
    if (system->options.longest_window)
        stop = min_u64(stop, next + system->options.longest_window);
    ARRAY_FOR_EACH(Run *const, run, &system->runs) {
        if (is_being_timed(*run) && next < deadline_of(*run))
            stop = min_u64(stop, deadline_of(*run));
    }
    return stop;
}

void runs_advance(System *system, Picoseconds until) {
    Chip *chip = &system->chip;
    engines_review(system);
    if (!chip->running.count) {
        chip_run_until_quiet(chip);
        return;
    }
    chip_advance(chip, end_of_window(system, until));
    system->now = max_u64(system->now, time_of_tick(system, ticks_of(chip->sm_time)));
    if (system->client.progress.report && ++system->windows % WINDOWS_PER_REPORT == 0)
        report_progress(system);
    engines_review(system);
    Tick next = calendar_next(&chip->calendar);
    for (size_t i = 0; i < system->runs.count;) {
        Run *run = system->runs.items[i];
        if (!is_being_timed(run) || !review(run, next))
            i++;
        else
            next = calendar_next(&chip->calendar);
    }
    governor_look(system);
}
