// Running a lab's launches.
#include "sim/lab/lab.h"

#include "sim/base/files.h"
#include "sim/base/tools.h"
#include "sim/cli/commands.h"
#include "sim/cli/installation.h"
#include "sim/cli/program.h"
#include "sim/config/preset.h"
#include "sim/report/check_report.h"
#include "sim/report/kernel_text.h"
#include "sim/system/replay.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { NAME_WIDTH = 40, MOST_EVENTS = 2000000, MOST_MASK_RUNS = 1000, MOST_LAUNCHES = 1000 };

typedef struct {
    Experiment *experiment;
    const Config *config;
    const Source *source;
    Trial *trial;
    bool is_past_first_warp;
    CheckReport check;
} Watch;

char *lab_file(const Lab *lab, const char *suffix, Error *error) {
    char *samples = find_samples(error);
    char *path = samples ? format_string("%s/labs/%s%s", samples, lab->name, suffix) : NULL;
    free(samples);
    return path;
}

static void take_share(Config *config, unsigned sms, Error *error) {
    uint64_t whole = config->sm_count;
    char *settings[] = {
        format_string("sm.count=%u", sms),
        copy_string("cluster.gpcs=1"),
        copy_string("l2.partitions=1"),
        format_string("l2.slices=%u", sms),
        format_string("dram.channels=%u", sms),
        format_string("l2.size=%" PRIu64 "KiB", config->l2_size / whole / KIB(2) * 2 * sms),
        format_string("power.limit=%" PRIu64 "mW", config->power_limit / 1000 * sms / whole),
        format_string("power.idle=%" PRIu64 "mW", config->power_idle / 1000 * sms / whole),
        format_string("dram.bandwidth=%" PRIu64 "GB/s",
                      config->dram_bandwidth / GBPS(1) * sms / whole)};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        config_override(config, settings[i], error);
        free(settings[i]);
    }
}

static const Config *add_config(Experiment *experiment, const char *gpu, const Rerun *rerun,
                                const Arguments *arguments, Error *error) {
    Config *config = &experiment->configs[experiment->config_count++];
    if (config_load(config, gpu, error) && experiment->lab->sms)
        take_share(config, experiment->lab->sms, error);
    ARRAY_FOR_EACH(const char *const, assignment, &arguments->overrides)
        config_override(config, *assignment, error);
    for (size_t i = 0; rerun && i < MOST_RERUN_SETTINGS && rerun->settings[i]; i++)
        config_override(config, rerun->settings[i], error);
    return !failed(error) && config_finish(config, "boost", error) ? config : NULL;
}

static void take_result(void *context, const KernelResult *result) {
    const Watch *watch = context;
    Trial trial = {short_kernel_name(result->mangled, NAME_WIDTH), watch->config, *result,
                   .speedup = 1};
    compute_metrics(result, &trial.metrics);
    if (result->detail) {
        trial.events_were_cut = result->detail->events_were_cut;
        ARRAY_FOR_EACH(const SmEvent, event, &result->detail->events)
            ARRAY_PUSH(&trial.events, *event);
        ARRAY_FOR_EACH(const HotInstruction, instruction, &result->detail->instructions) {
            while (trial.code.count < instruction->index)
                ARRAY_PUSH(&trial.code, NULL);
            ARRAY_PUSH(&trial.code,
                       format_string("%04" PRIx64 " %s", instruction->pc, instruction->text));
        }
    }
    for (size_t i = 0; result->notes && i < result->notes->count; i++) {
        if (starts_with(result->notes->items[i], "--check"))
            notes_add(&trial.unchecked, "%s", result->notes->items[i]);
    }
    trial.result.mangled = NULL;
    trial.result.notes = NULL;
    trial.result.detail = NULL;
    trial.result.hot_count = trial.result.branch_count = 0;
    ARRAY_PUSH(&watch->experiment->trials, trial);
}

static void take_finding(void *context, const Finding *finding) {
    check_report_add(&((Watch *)context)->check, finding);
}

// A mistake goes to the launch that it names first, or to the first row if it is between copies.
static void assign_mistakes(const Findings *findings, Trial *rows, size_t count) {
    ARRAY_FOR_EACH(const Finding, finding, findings) {
        const Party *party =
            &finding->parties[!finding->parties[0].kernel && finding->party_count > 1];
        Trial *owner = rows;
        for (Trial *row = rows; party->kernel && row < rows + count; row++)
            owner = row->result.id == party->launch ? row : owner;
        if (!finding->is_deliberate)
            ARRAY_PUSH(&owner->mistakes, finding_copy(finding));
    }
}

static void see_warp(void *context, uint64_t block, unsigned warp) {
    Watch *watch = context;
    (void)block;
    (void)warp;
    watch->is_past_first_warp = watch->trial->masks.count != 0;
}

static bool see_record(void *context, const Record *record) {
    const Watch *watch = context;
    Trial *trial = watch->trial;
    Space space = record->addresses.space;
    if (watch->is_past_first_warp || trial->masks.count == MOST_MASK_RUNS)
        return false;
    if (watch->source->launch.code.items[record->instruction].action == ACTION_LOAD &&
        record->addresses.lanes && space < COUNT_OF(trial->loads) && !trial->loads[space].lanes)
        trial->loads[space] = record->addresses;
    MaskRun *last = trial->masks.count ? &trial->masks.items[trial->masks.count - 1] : NULL;
    // An instruction that no lane carries out, such as a branch that is not taken, begins no run.
    if (last && last->active == record->active &&
        (last->enabled == record->guard || !record->guard))
        last->count++;
    else
        ARRAY_PUSH(&trial->masks,
                   (MaskRun){record->active, record->guard ? record->guard : record->active, 1});
    return true;
}

static void look_at_first_warps(const Trace *trace, Trial *trials, Error *error) {
    ARRAY_FOR_EACH(const Command, command, &trace->file.commands) {
        Source *source = command->kind == COMMAND_LAUNCH && !failed(error)
                             ? trace_open_launch(trace, command, error)
                             : NULL;
        Watch watch = {.source = source};
        if (source && !source->launch.untimed) {
            watch.trial = trials++;
            source_walk(source, (RecordVisitor){see_warp, see_record, &watch, NULL});
        }
        source_close(source);
    }
}

static void replay(Experiment *experiment, const Trace *trace, const Config *config, Error *error) {
    const Lab *lab = experiment->lab;
    size_t first = experiment->trials.count;
    Watch watch = {.experiment = experiment, .config = config};
    ReplayOptions options = {
        .gpu = {.threads = 1, .flush_caches = lab->starts_cold, .checks = lab->checks},
        .on_finding = take_finding,
        .on_result = take_result,
        .context = &watch};
    Selection selection;
    ReplayPlan plan = {0};
    if (lab->keeps_events)
        options.gpu.observing = (Observing){true, MOST_EVENTS, {0, UINT32_MAX}, {0, 1}};
    if (selection_init(&selection, (SelectionRules){0}, error) &&
        plan_replay(trace, config, &selection, &plan, error)) {
        if (!plan.timed_launches || plan.timed_launches > MOST_LAUNCHES)
            error_set(error, NOWHERE, "a lab needs from 1 to %d launches, and this has %" PRIu64,
                      MOST_LAUNCHES, plan.timed_launches);
        else if (run_replay(trace, config, &plan, &options, error))
            look_at_first_warps(trace, &experiment->trials.items[first], error);
    }
    if (!failed(error))
        assign_mistakes(&watch.check.findings, &experiment->trials.items[first],
                        experiment->trials.count - first);
    for (size_t i = first; i < experiment->trials.count; i++)
        experiment->trials.items[i].speedup = experiment->trials.items[first].result.nanoseconds /
                                              experiment->trials.items[i].result.nanoseconds;
    check_report_free(&watch.check);
    replay_plan_free(&plan);
    selection_free(&selection);
}

static void move_row_up(Trial *rows, size_t from, size_t to) {
    Trial moved = rows[from];
    memmove(&rows[to + 1], &rows[to], (from - to) * sizeof *rows);
    rows[to] = moved;
}

// Every launch runs, so that the caches are as they were. Those that the lab repeats are kept, each
// below the rows that it already has.
static void run_again(Experiment *experiment, const Trace *trace, const Config *config,
                      size_t rerun, Error *error) {
    size_t kept = experiment->trials.count;
    replay(experiment, trace, config, error);
    if (failed(error))
        return;
    Trial *rows = experiment->trials.items;
    size_t launches = experiment->trials.count - kept;
    size_t repeated = min_u64(experiment->lab->repeated_launches, launches);
    size_t first = experiment->first_repeated = launches - repeated;
    for (size_t i = 0; i < first; i++)
        trial_free(&rows[kept + i]);
    for (size_t i = 0; i < repeated; i++) {
        Trial *row = &rows[kept + i];
        *row = rows[kept + first + i];
        char *name = format_string("%s, %s", row->name, experiment->lab->reruns[rerun].label);
        free(row->name);
        row->name = name;
        move_row_up(rows, kept + i, first + i * (rerun + 2) + rerun + 1);
    }
    experiment->trials.count = kept + repeated;
}

static void run_trace(Experiment *experiment, const char *path, const char *gpu,
                      const Arguments *arguments, Error *error) {
    const Lab *lab = experiment->lab;
    Trace *trace = open_trace_at(path, (TraceOptions){0}, error);
    gpu = gpu || !trace ? gpu : preset_for_trace(trace, error);
    const Config *config =
        failed(error) ? NULL : add_config(experiment, gpu, NULL, arguments, error);
    if (config && lab->run)
        lab->run(experiment, trace, config, error);
    else if (config)
        replay(experiment, trace, config, error);
    for (size_t i = 0; i < MOST_RERUNS && lab->reruns[i].label && !failed(error); i++) {
        if ((config = add_config(experiment, gpu, &lab->reruns[i], arguments, error)))
            run_again(experiment, trace, config, i, error);
    }
    trace_close(trace);
}

// A kernel that has been edited is traced as the shipped one was.
static void run_source(Experiment *experiment, const char *source, const char *gpu,
                       const Arguments *arguments, Error *error) {
    char *folder = make_scratch_folder(error);
    char *trace = format_string("%s/lab.lst", folder ? folder : "");
    char *lanesim = own_path();
    // What a race computes depends on timing, so it should print what `lanesim exec` would.
    const char *mode = experiment->lab->checks ? "--mode=cycle" : "--mode=functional";
    Text printed = {0};
    Error found = {0};
    if (folder &&
        run_tool((const char *const[]){lanesim, "exec", "--gpu", gpu ? gpu : DEFAULT_GPU, mode,
                                       "--save-trace", trace, "--", source, NULL},
                 &printed, &found) &&
        !path_exists(trace))
        error_set(&found, NOWHERE, "it does not use the GPU");
    fputs(text_string(&printed), stderr);
    if (failed(&found))
        error_set(error, in_file(source), "it could not be run. %s", text_string(&found.message));
    if (!failed(error))
        run_trace(experiment, trace, gpu, arguments, error);
    if (folder)
        remove_folder(folder);
    error_free(&found);
    text_free(&printed);
    free(lanesim);
    free(trace);
    free(folder);
}

// A second GPU is AMD's, and a student may have only CUDA.
static bool can_compile_for_second_gpu(void) {
    Error absent = {0};
    free(find_llvm_tool("clang++", &absent));
    if (failed(&absent))
        print_note("the rows for AMD are left out, for lack of a HIP compiler; see lanesim doctor");
    bool found = !failed(&absent);
    error_free(&absent);
    return found;
}

static bool run_file(Experiment *experiment, const char *file, const Arguments *arguments,
                     Error *error) {
    const Lab *lab = experiment->lab;
    bool has_two = lab->gpus[1] != NULL;
    if (file && !is_source(file)) {
        run_trace(experiment, file, has_two ? NULL : lab->gpus[0], arguments, error);
        return !failed(error);
    }
    for (size_t i = 0; i < 1U + has_two && !failed(error); i++) {
        char *suffix = format_string("%s%s.lst", has_two ? "-" : "", has_two ? lab->gpus[i] : "");
        char *shipped = file ? NULL : lab_file(lab, suffix, error);
        if (shipped)
            run_trace(experiment, shipped, lab->gpus[i], arguments, error);
        else if (file && (!i || can_compile_for_second_gpu()))
            run_source(experiment, file, lab->gpus[i], arguments, error);
        free(shipped);
        free(suffix);
    }
    return !failed(error);
}

static void compare_with_shipped(Experiment *experiment, const Arguments *arguments, Error *error) {
    Experiment shipped = {.lab = experiment->lab};
    run_file(&shipped, NULL, arguments, error);
    ARRAY_FOR_EACH(Trial, trial, &experiment->trials) {
        ARRAY_FOR_EACH(const Trial, original, &shipped.trials) {
            if (strcmp(trial->name, original->name) == 0)
                trial->shipped_cycles = working_cycles(original);
        }
    }
    experiment_free(&shipped);
}

bool experiment_run(Experiment *experiment, const char *file, const Arguments *arguments,
                    Error *error) {
    if (run_file(experiment, file, arguments, error) && file && experiment->lab->checks)
        compare_with_shipped(experiment, arguments, error);
    return !failed(error);
}

Trial *add_summary_row(Experiment *experiment, char *name, double nanoseconds) {
    ARRAY_PUSH(
        &experiment->trials,
        (Trial){.config = experiment->configs, .result.nanoseconds = nanoseconds, .speedup = NAN});
    Trial *row = &experiment->trials.items[experiment->trials.count - 1];
    row->name = name;
    for (size_t i = 0; i < METRIC_COUNT; i++)
        row->metrics.values[i] = NAN;
    return row;
}

void trial_free(Trial *trial) {
    free(trial->name);
    free(trial->masks.items);
    free(trial->events.items);
    notes_free(&trial->code);
    findings_free(&trial->mistakes);
    notes_free(&trial->unchecked);
}

void experiment_free(Experiment *experiment) {
    ARRAY_FOR_EACH(Trial, trial, &experiment->trials)
        trial_free(trial);
    for (size_t i = 0; i < experiment->config_count; i++)
        config_free(&experiment->configs[i]);
    free(experiment->trials.items);
    text_free(&experiment->picture);
    text_free(&experiment->chart);
    json_decref(experiment->facts);
}
