#include "sim/cli/commands.h"
#include "sim/cli/installation.h"
#include "sim/cli/plugins.h"
#include "sim/cli/progress_bar.h"
#include "sim/cli/run_options.h"
#include "sim/config/preset.h"
#include "sim/core/program.h"

bool read_seed(const Arguments *arguments, uint64_t *seed, Error *error) {
    return number_option(arguments, OPTION_SEED, 0, seed, error) &&
           (*seed <= UINT32_MAX ||
            FAIL(error, in_file("--seed"), "it must be at most %u", UINT32_MAX));
}

bool load_gpu(const char *name, const Arguments *arguments, Config *config, Error *error) {
    if (!add_plugins_to(config, arguments, error) || !config_load(config, name, error) ||
        !read_seed(arguments, &config->seed, error))
        return false;
    config_use_plugins(config);
    ARRAY_FOR_EACH(char *const, file, &config->files) {
        if (names_an_output(arguments, *file))
            return FAIL(error, in_file(*file), "will not overwrite the GPU's configuration");
    }
    ARRAY_FOR_EACH(const char *const, assignment, &arguments->overrides) {
        if (!config_override(config, *assignment, error))
            return false;
    }
    if (config->drops_power_clock)
        print_note("power.limit, in watts, has replaced " POWER_CLOCK_KEY
                   ", whose value is not used");
    const char *clock = arguments->values[OPTION_CLOCK];
    return config_finish(config, clock ? clock : "boost", error);
}

bool compile_for_gpu(HostProgram *program, const Arguments *arguments, Config *config,
                     Error *error) {
    const char *source = arguments->operands.items[0];
    const char *gpu = arguments->values[OPTION_GPU];
    if (!gpu)
        gpu = is_hip_source(source) ? preset_for_arch(ARCH_GFX942) : DEFAULT_GPU;
    return load_gpu(gpu, arguments, config, error) &&
           (!is_hip_source(source) || check_isa(config, ARCH_GFX9, in_file(source), error)) &&
           host_program_compile(program, source, arguments->values[OPTION_COMPILE_FLAGS],
                                (unsigned)config->gpu_arch, error);
}

bool check_compile_flags(const Arguments *arguments, const char *program, Error *error) {
    return !arguments->values[OPTION_COMPILE_FLAGS] || is_source(program) ||
           FAIL(error, in_file(program), "--compile-flags is only for a .cu or .hip file");
}

bool read_selection(const Arguments *arguments, Selection *selection, Error *error) {
    SelectionRules rules = {.kernel_pattern = arguments->values[OPTION_KERNEL],
                            .ranges = arguments->ranges.items};
    *selection = (Selection){0};
    return second_choice(arguments, OPTION_PROFILE_FROM_START, &rules.waits_for_profiler, error) &&
           number_option(arguments, OPTION_INVOCATIONS, 1, &rules.invocations, error) &&
           number_option(arguments, OPTION_LAUNCH_SKIP, 0, &rules.skipped, error) &&
           number_option(arguments, OPTION_STOP_AFTER, 1, &rules.stop_after, error) &&
           selection_init(selection, rules, error);
}

bool read_trace_options(const Arguments *arguments, TraceOptions *options, Error *error) {
    LaunchShape *shape = &options->shape;
    shape->has_shared_bytes = arguments->values[OPTION_SHARED_BYTES] != NULL;
    options->allow_incomplete = arguments->values[OPTION_ALLOW_INCOMPLETE] != NULL;
    options->binary = arguments->values[OPTION_BINARY];
    const char *arch = arguments->values[OPTION_TRACE_ARCH];
    if (arch && !value_parse(config_keys[KEY_gpu_arch].type,
                             arch + (starts_with(arch, "sm_") ? 3 : 0), &shape->arch))
        return FAIL(error, in_file("--arch"), "'%s' is not an architecture such as sm_80", arch);
    if (options->binary)
        add_installed_tools();
    return second_choice(arguments, OPTION_UNKNOWN_OPCODES, &options->unknown_as_alu, error) &&
           number_option(arguments, OPTION_BLOCK_SIZE, 1, &shape->threads, error) &&
           number_option(arguments, OPTION_REGISTERS, 1, &shape->registers, error) &&
           number_option(arguments, OPTION_SHARED_BYTES, 0, &shape->shared_bytes, error);
}

Trace *open_trace_at(const char *path, TraceOptions options, Error *error) {
    ProgressBar bar;
    options.progress = progress_bar_start(&bar, "Reading");
    Trace *trace = trace_open(path, &options, error);
    progress_bar_erase(&bar);
    return trace;
}

Trace *open_trace(const Arguments *arguments, TraceOptions options, Error *error) {
    return read_trace_options(arguments, &options, error)
               ? open_trace_at(arguments->operands.items[0], options, error)
               : NULL;
}

void print_note(const char *note) {
    fflush(stdout);
    fprintf(stderr, "lanesim: notice: %s\n", note);
}

void print_error(Error *error) {
    make_printable(error->message.items, true);
    fprintf(stderr, "lanesim: error: %s\n", text_string(&error->message));
}
