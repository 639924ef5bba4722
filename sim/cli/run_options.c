#include "sim/cli/run_options.h"

#include "sim/base/crew.h"
#include "sim/base/files.h"
#include "sim/cli/commands.h"

const OptionId output_options[OUTPUT_OPTION_COUNT] = {OPTION_JSON, OPTION_CSV, OPTION_SAVE_TRACE};

bool names_an_output(const Arguments *arguments, const char *path) {
    for (size_t i = 0; i < COUNT_OF(output_options); i++) {
        const char *output = arguments->values[output_options[i]];
        if (output && same_file(output, path))
            return true;
    }
    return false;
}

bool check_outputs_differ(const Arguments *arguments, Error *error) {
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

bool read_run_options(const Arguments *arguments, RunOptions *options, Error *error) {
    ReplayOptions *replay = &options->replay;
    unsigned mode = MODE_CYCLE;
    uint64_t threads = available_cores();
    bool valid = choice_option(arguments, OPTION_MODE, &mode, error) &&
                 second_choice(arguments, OPTION_CACHE_CONTROL, &replay->flush_caches, error) &&
                 second_choice(arguments, OPTION_REST, &replay->skip_untimed, error) &&
                 number_option(arguments, OPTION_MAX_CYCLES, 1, &replay->gpu.max_cycles, error) &&
                 number_option(arguments, OPTION_THREADS, 1, &threads, error) &&
                 read_selection(arguments, &options->selection, error) &&
                 check_outputs_differ(arguments, error);
    replay->gpu.mode = (Mode)mode;
    replay->gpu.threads = (unsigned)min_u64(threads, UINT16_MAX);
    replay->gpu.samples = arguments->values[OPTION_SAMPLE] != NULL;
    replay->gpu.skips_unsampled = replay->gpu.samples && replay->skip_untimed;
    if (valid && replay->gpu.samples && mode == MODE_FUNCTIONAL)
        return FAIL(error, in_file("--sample"),
                    "it shortens timing, and --mode functional has none");
    return valid;
}

RunInfo run_info_of(const RunOptions *options, const Config *config) {
    return (RunInfo){.config = config,
                     .mode = options->replay.gpu.mode,
                     .cache_control = options->replay.flush_caches ? "flush" : "none"};
}
