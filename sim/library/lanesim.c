#include "sim/library/lanesim.h"

#include "sim/base/c_locale.h"
#include "sim/base/demangle.h"
#include "sim/base/version.h"
#include "sim/config/preset.h"
#include "sim/stats/limiter.h"
#include "sim/stats/metrics.h"
#include "sim/system/replay.h"

#include <math.h>
#include <string.h>

typedef struct {
    char *name;
    const char *limiter;
    uint64_t cycles;
    double nanoseconds;
    MetricValues metrics;
} KernelFigures;

struct Lanesim {
    char *gpu, *clock, *pattern;
    Notes settings;
    ReplayOptions options;
    Error error;
    ARRAY(KernelFigures) kernels;
};

const char *lanesim_version(void) {
    return LANESIM_VERSION;
}

Lanesim *lanesim_new(const char *gpu) {
    Lanesim *simulator = NEW(Lanesim);
    simulator->gpu = gpu ? copy_string(gpu) : NULL;
    simulator->clock = copy_string("boost");
    simulator->options.gpu.threads = 1;
    return simulator;
}

static void forget_results(Lanesim *simulator) {
    ARRAY_FOR_EACH(const KernelFigures, kernel, &simulator->kernels)
        free(kernel->name);
    simulator->kernels.count = 0;
}

void lanesim_free(Lanesim *simulator) {
    if (!simulator)
        return;
    forget_results(simulator);
    free(simulator->kernels.items);
    free(simulator->gpu);
    free(simulator->clock);
    free(simulator->pattern);
    notes_free(&simulator->settings);
    error_free(&simulator->error);
    free(simulator);
}

static Error *fresh_error(Lanesim *simulator) {
    error_free(&simulator->error);
    simulator->error = (Error){0};
    return &simulator->error;
}

static LanesimStatus status_of(Lanesim *simulator) {
    if (failed(&simulator->error))
        make_printable(simulator->error.message.items, true);
    return (LanesimStatus)simulator->error.kind;
}

static void replace(char **text, const char *value) {
    free(*text);
    *text = copy_string(value);
}

static bool set_mode(Mode *mode, const char *value) {
    for (Mode named = 0; named <= MODE_FUNCTIONAL; named++) {
        if (strcmp(value, mode_name(named)) == 0) {
            *mode = named;
            return true;
        }
    }
    return false;
}

// Returns false for a key that is none of the options.
static bool set_replay_option(ReplayOptions *options, const char *key, const char *value,
                              Error *error) {
    uint64_t number = 0;
    bool is_number = parse_unsigned(value, 10, &number) && number;
    bool valid = false;
    if (strcmp(key, "mode") == 0) {
        valid = set_mode(&options->gpu.mode, value);
    } else if (strcmp(key, "cache-control") == 0) {
        valid = strcmp(value, "flush") == 0 || strcmp(value, "none") == 0;
        options->gpu.flush_caches = valid ? *value == 'f' : options->gpu.flush_caches;
    } else if (strcmp(key, "concurrent-kernels") == 0) {
        valid = strcmp(value, "on") == 0 || strcmp(value, "off") == 0;
        options->gpu.serialises = valid ? value[1] == 'f' : options->gpu.serialises;
    } else if (strcmp(key, "threads") == 0) {
        valid = is_number;
        options->gpu.threads = valid ? (unsigned)min_u64(number, UINT16_MAX) : options->gpu.threads;
    } else if (strcmp(key, "max-cycles") == 0) {
        valid = is_number;
        options->gpu.max_cycles = valid ? number : options->gpu.max_cycles;
    } else {
        return false;
    }
    if (!valid)
        error_set(error, in_file(key), "it cannot be '%s'; see lanesim help run", value);
    return true;
}

LanesimStatus lanesim_set(Lanesim *simulator, const char *key, const char *value) {
    locale_t theirs = use_c_locale();
    Error *error = fresh_error(simulator);
    Config trial = {0};
    Selection selection = {0};
    if (strcmp(key, "clock") == 0) {
        if (config_load(&trial, built_in_presets->name, error) &&
            config_finish(&trial, value, error))
            replace(&simulator->clock, value);
    } else if (strcmp(key, "kernel") == 0) {
        if (selection_init(&selection, (SelectionRules){.kernel_pattern = value}, error))
            replace(&simulator->pattern, value);
    } else if (!set_replay_option(&simulator->options, key, value, error) &&
               config_set(&trial, key, value, "set", NOWHERE, error)) {
        ARRAY_PUSH(&simulator->settings, format_string("%s=%s", key, value));
    }
    selection_free(&selection);
    config_free(&trial);
    uselocale(theirs);
    return status_of(simulator);
}

static void take_result(void *context, const KernelResult *result) {
    Lanesim *simulator = context;
    bool has_time = is_given_a_time(result);
    KernelFigures kernel = {demangle(result->mangled), has_time ? find_limiter(result).name : NULL,
                            result->cycles, .nanoseconds = has_time ? result->nanoseconds : NAN};
    compute_metrics(result, &kernel.metrics);
    ARRAY_PUSH(&simulator->kernels, kernel);
}

static bool load_gpu(const Lanesim *simulator, const Trace *trace, Config *config, Error *error) {
    const char *name = simulator->gpu ? simulator->gpu : preset_for_trace(trace, error);
    if (!name || !config_load(config, name, error))
        return false;
    ARRAY_FOR_EACH(char *const, setting, &simulator->settings)
        config_override(config, *setting, error);
    return !failed(error) && config_finish(config, simulator->clock, error);
}

LanesimStatus lanesim_run(Lanesim *simulator, const char *trace) {
    locale_t theirs = use_c_locale();
    Error *error = fresh_error(simulator);
    Config config = {0};
    Selection selection = {0};
    ReplayPlan plan = {0};
    forget_results(simulator);
    simulator->options.on_result = take_result;
    simulator->options.context = simulator;
    Trace *opened = trace_open(
        trace, &(TraceOptions){.keeps_to_one_thread = simulator->options.gpu.threads == 1}, error);
    if (opened && load_gpu(simulator, opened, &config, error) &&
        selection_init(&selection, (SelectionRules){.kernel_pattern = simulator->pattern}, error) &&
        plan_replay(opened, &config, &selection, &plan, error) &&
        (plan.timed_launches || FAIL(error, in_file(trace), "it has no launch to time")))
        run_replay(opened, &config, &plan, &simulator->options, error);
    replay_plan_free(&plan);
    selection_free(&selection);
    config_free(&config);
    trace_close(opened);
    uselocale(theirs);
    return status_of(simulator);
}

const char *lanesim_error(const Lanesim *simulator) {
    return text_string(&simulator->error.message);
}

size_t lanesim_kernel_count(const Lanesim *simulator) {
    return simulator->kernels.count;
}

static const KernelFigures *kernel_at(const Lanesim *simulator, size_t kernel) {
    static const KernelFigures absent = {.nanoseconds = NAN};
    return kernel < simulator->kernels.count ? &simulator->kernels.items[kernel] : &absent;
}

const char *lanesim_kernel_name(const Lanesim *simulator, size_t kernel) {
    return kernel_at(simulator, kernel)->name;
}

const char *lanesim_limiter(const Lanesim *simulator, size_t kernel) {
    return kernel_at(simulator, kernel)->limiter;
}

uint64_t lanesim_cycles(const Lanesim *simulator, size_t kernel) {
    return kernel_at(simulator, kernel)->cycles;
}

double lanesim_time_ns(const Lanesim *simulator, size_t kernel) {
    return kernel_at(simulator, kernel)->nanoseconds;
}

double lanesim_metric(const Lanesim *simulator, size_t kernel, const char *name) {
    for (size_t i = 0; i < METRIC_COUNT && kernel < simulator->kernels.count; i++) {
        if (strcmp(metrics[i].name, name) == 0)
            return kernel_at(simulator, kernel)->metrics.values[i];
    }
    return NAN;
}
