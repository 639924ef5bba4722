// lanesim run
#include "sim/cli/commands.h"
#include "sim/cli/interrupts.h"
#include "sim/cli/plugins.h"
#include "sim/cli/run_options.h"

typedef struct {
    const Arguments *arguments;
    RunOptions options;
    Reports reports;
    Config config;
    Trace *trace;
    ReplayPlan plan;
} Run;

static bool read_options(Run *run, Error *error) {
    const Arguments *arguments = run->arguments;
    const char *saved = arguments->values[OPTION_SAVE_TRACE];
    return read_run_options(arguments, &run->options, error) &&
           (!saved || check_writable(saved, error)) &&
           reports_open(&run->reports, arguments, error);
}

// Reading a long trace takes a while, so mistakes in the configuration are looked for before that.
static bool load_named_gpu(Run *run, Error *error) {
    const char *name = run->arguments->values[OPTION_GPU];
    if (name)
        return load_gpu(name, run->arguments, &run->config, error);
    Config trial = {0};
    if (add_plugins_to(&trial, run->arguments, error)) {
        ARRAY_FOR_EACH(const char *const, assignment, &run->arguments->overrides)
            config_override(&trial, *assignment, error);
    }
    config_free(&trial);
    return !failed(error);
}

static bool load_fitting_gpu(Run *run, Error *error) {
    const char *name = preset_for_trace(run->trace, error);
    return name && load_gpu(name, run->arguments, &run->config, error);
}

static ImportChoice choose_launch(void *context, const char *mangled) {
    Run *run = context;
    if (selection_is_done(&run->options.selection))
        return IMPORT_STOP;
    return selection_takes(&run->options.selection, mangled) || !run->options.replay.skip_untimed
               ? IMPORT_KEEP
               : IMPORT_SKIP;
}

static bool read_trace(Run *run, Error *error) {
    const Arguments *arguments = run->arguments;
    const char *saved = arguments->values[OPTION_SAVE_TRACE];
    TraceOptions options = {.shape.arch = run->config.gpu_arch,
                            .compress_well = saved != NULL,
                            .keeps_to_one_thread = run->options.replay.gpu.threads == 1,
                            .choose = saved ? NULL : choose_launch,
                            .choose_context = run};
    run->trace = open_trace(arguments, options, error);
    for (size_t i = 0; i < COUNT_OF(output_options) && run->trace; i++) {
        if (arguments->values[output_options[i]])
            trace_check_not_input(run->trace, arguments->values[output_options[i]], error);
    }
    return !failed(error);
}

static bool plan(Run *run, Error *error) {
    if (!run->arguments->values[OPTION_GPU] && !load_fitting_gpu(run, error))
        return false;
    if (!check_options_fit(&run->options, &run->config, error) ||
        !plan_replay(run->trace, &run->config, &run->options.selection, &run->plan, error))
        return false;
    const char *pattern = run->arguments->values[OPTION_KERNEL];
    if (!run->plan.timed_launches && run->options.selection.passed_over)
        return FAIL(error, in_file("--launch-skip"), "it skips all of the %s launches",
                    label_count(run->options.selection.passed_over).text);
    if (!run->plan.timed_launches && run->options.selection.rules.waits_for_profiler)
        return FAIL(
            error, in_file("--profile-from-start"),
            "the trace has no chosen launch between cudaProfilerStart and cudaProfilerStop");
    if (!run->plan.timed_launches && run->options.selection.rules.ranges)
        return FAIL(error, in_file("--nvtx-include"),
                    "the trace has no chosen launch in such a range");
    if (!run->plan.timed_launches && pattern)
        return FAIL(error, in_file("--kernel"),
                    "no kernel matches '%s' (lanesim trace info lists them)", pattern);
    return run->plan.timed_launches ||
           FAIL(error, in_file(run->trace->file.name), "the trace has no launch to time");
}

static void simulate(Run *run, Error *error) {
    RunInfo info = run_info_of(&run->options, &run->config);
    info.notes = &run->plan.notes;
    info.kernels = run->plan.timed_launches;
    reports_begin(&run->reports, info, run->arguments);
    ReplayOptions *replay = &run->options.replay;
    replay->on_transfer = reports_add_transfer;
    replay->progress = progress_bar_start(&run->reports.bar, "Simulating");
    replay->on_result = reports_add_kernel;
    replay->on_finding = reports_add_finding;
    replay->context = &run->reports;
    Watcher watcher;
    watcher_start(&watcher, &run->reports);
    run_replay(run->trace, &run->config, &run->plan, replay, error);
    watcher_stop(&watcher);
    reports_finish(&run->reports, error);
    watcher_release(&watcher);
    reports_fail_on_mistakes(&run->reports, error);
}

bool command_run(const Arguments *arguments, Error *error) {
    Run run = {.arguments = arguments};
    const char *saved = arguments->values[OPTION_SAVE_TRACE];
    if (read_options(&run, error) && load_named_gpu(&run, error) && read_trace(&run, error) &&
        plan(&run, error) && (!saved || trace_save(run.trace, saved, error)))
        simulate(&run, error);
    replay_plan_free(&run.plan);
    trace_close(run.trace);
    config_free(&run.config);
    reports_close(&run.reports);
    selection_free(&run.options.selection);
    return !failed(error);
}
