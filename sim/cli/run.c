// lanesim run
#include "sim/cli/commands.h"
#include "sim/cli/reports.h"
#include "sim/config/preset.h"
#include "sim/gpu/replay.h"

static const OptionId output_options[] = {OPTION_JSON, OPTION_CSV, OPTION_SAVE_TRACE};

typedef struct {
    const Arguments *arguments;
    ReplayOptions options;
    uint64_t threads;
    Selection selection;
    Reports reports;
    Config config;
    Trace *trace;
    ReplayPlan plan;
} Run;

static bool check_outputs_differ(const Arguments *arguments, Error *error) {
    const char *gpu = arguments->values[OPTION_GPU];
    for (size_t i = 0; i < COUNT_OF(output_options); i++) {
        const char *path = arguments->values[output_options[i]];
        if (path && gpu && path_exists(gpu) && same_file(path, gpu))
            return FAIL(error, in_file(path), "will not overwrite the GPU's configuration");
        for (size_t j = 0; path && j < i; j++) {
            const char *other = arguments->values[output_options[j]];
            if (other && same_file(path, other))
                return FAIL(error, in_file(path), "two outputs cannot go to the same file");
        }
    }
    return true;
}

static bool read_options(Run *run, Error *error) {
    const Arguments *arguments = run->arguments;
    const char *saved = arguments->values[OPTION_SAVE_TRACE];
    return second_choice(arguments, OPTION_MODE, &run->options.functional, error) &&
           second_choice(arguments, OPTION_CACHE_CONTROL, &run->options.flush_caches, error) &&
           second_choice(arguments, OPTION_REST, &run->options.skip_untimed, error) &&
           number_option(arguments, OPTION_MAX_CYCLES, 1, &run->options.gpu.max_cycles, error) &&
           number_option(arguments, OPTION_THREADS, 1, &run->threads, error) &&
           read_selection(arguments, &run->selection, error) &&
           check_outputs_differ(arguments, error) && (!saved || check_writable(saved, error)) &&
           reports_open(&run->reports, arguments, error);
}

// Reading a long trace takes a while, so mistakes in the configuration are looked for before that.
static bool load_named_gpu(Run *run, Error *error) {
    const char *name = run->arguments->values[OPTION_GPU];
    if (name)
        return load_gpu(name, run->arguments, &run->config, error);
    Config trial = {0};
    ARRAY_FOR_EACH(const char *const, assignment, &run->arguments->overrides)
        config_override(&trial, *assignment, error);
    config_free(&trial);
    return !failed(error);
}

static bool load_fitting_gpu(Run *run, Error *error) {
    unsigned newest = 0;
    ARRAY_FOR_EACH(const Command, command, &run->trace->file.commands) {
        Source *source = command->kind == COMMAND_LAUNCH
                             ? lst_open_launch(&run->trace->file, command, error)
                             : NULL;
        if (source && source->launch.arch > newest)
            newest = source->launch.arch;
        source_close(source);
    }
    return !failed(error) && load_gpu(preset_for_arch(newest), run->arguments, &run->config, error);
}

static ImportChoice choose_launch(void *context, const char *mangled) {
    Run *run = context;
    if (selection_is_done(&run->selection))
        return IMPORT_STOP;
    return selection_takes(&run->selection, mangled) || !run->options.skip_untimed ? IMPORT_KEEP
                                                                                   : IMPORT_SKIP;
}

static bool read_trace(Run *run, Error *error) {
    const Arguments *arguments = run->arguments;
    const char *saved = arguments->values[OPTION_SAVE_TRACE];
    TraceOptions options = {.compress_well = saved != NULL,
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
    if (!plan_replay(run->trace, &run->config, &run->selection, &run->plan, error))
        return false;
    const char *pattern = run->arguments->values[OPTION_KERNEL];
    if (!run->plan.timed_launches && pattern)
        return FAIL(error, in_file("--kernel"),
                    "no kernel matches '%s' (lanesim trace info lists them)", pattern);
    return run->plan.timed_launches ||
           FAIL(error, in_file(run->trace->file.name), "the trace has no launch to time");
}

static void simulate(Run *run, Error *error) {
    if (run->threads > 1)
        print_note("this version simulates on one host thread, whatever --threads allows");
    RunInfo info = {.config = &run->config,
                    .mode = run->options.functional ? "functional" : "cycle",
                    .cache_control = run->options.flush_caches ? "flush" : "none",
                    .notes = &run->plan.notes,
                    .kernels = run->plan.timed_launches};
    reports_begin(&run->reports, info, run->arguments);
    run->options.gpu.progress = progress_bar_start(&run->reports.bar, "Simulating");
    run->options.on_result = reports_add_kernel;
    run->options.context = &run->reports;
    run_replay(run->trace, &run->config, &run->selection, &run->plan, &run->options, error);
    reports_finish(&run->reports, error);
}

bool command_run(const Arguments *arguments, Error *error) {
    Run run = {.arguments = arguments};
    const char *saved = arguments->values[OPTION_SAVE_TRACE];
    if (read_options(&run, error) && load_named_gpu(&run, error) && read_trace(&run, error) &&
        plan(&run, error) && (!saved || trace_save(run.trace, saved, error)))
        simulate(&run, error);
    notes_free(&run.plan.notes);
    trace_close(run.trace);
    config_free(&run.config);
    reports_close(&run.reports);
    selection_free(&run.selection);
    return !failed(error);
}
