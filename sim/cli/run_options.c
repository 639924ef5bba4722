#include "sim/cli/run_options.h"

#include "sim/base/amount.h"
#include "sim/base/files.h"
#include "sim/base/thread_pool.h"
#include "sim/cli/commands.h"
#include "sim/cli/plugins.h"

#include <string.h>

enum { USUAL_CYCLES = 10000, USUAL_EVENTS = 200000, MOST_EVENTS = 2000000 };

const OptionId output_options[OUTPUT_OPTION_COUNT] = {
    OPTION_JSON, OPTION_CSV, OPTION_SAVE_TRACE, OPTION_HTML, OPTION_TIMELINE, OPTION_READS};

bool names_an_output(const Arguments *arguments, const char *path) {
    for (size_t i = 0; i < COUNT_OF(output_options); i++) {
        const char *output = arguments->values[output_options[i]];
        if (output && same_file(output, path))
            return true;
    }
    return false;
}

bool check_outputs_differ(const Arguments *arguments, Error *error) {
    const char *source = arguments->values[OPTION_SOURCE];
    if (source && names_an_output(arguments, source))
        return FAIL(error, in_file(source), "will not overwrite the source");
    const char *suppressions = arguments->values[OPTION_SUPPRESSIONS];
    if (suppressions && names_an_output(arguments, suppressions))
        return FAIL(error, in_file(suppressions), "will not overwrite the suppressions");
    for (size_t i = 0; i < COUNT_OF(output_options); i++) {
        const char *path = arguments->values[output_options[i]];
        for (size_t j = 0; path && j < i; j++) {
            const char *other = arguments->values[output_options[j]];
            if (other && same_file(path, other))
                return FAIL(error, in_file(path), "two outputs cannot go to the same file");
        }
    }
    return true;
}

// FIRST:LAST or FIRST-LAST; or one number, which is both.
static bool interval_option(const Arguments *arguments, OptionId option, Interval *interval,
                            Error *error) {
    const char *text = arguments->values[option];
    if (!text)
        return true;
    size_t length = strcspn(text, ":-");
    char *first = copy_chars(text, length);
    uint64_t last = 0;
    bool valid = parse_unsigned(first, 10, &interval->first) &&
                 parse_unsigned(text[length] ? text + length + 1 : text, 10, &last) &&
                 interval->first <= last && last < bit(44);
    free(first);
    interval->end = last + 1;
    if (!valid)
        return FAIL(error, in_file(option_name(option)),
                    "'%s' is not FIRST:LAST, with whole numbers in that order", text);
    return arguments->values[OPTION_TIMELINE] ||
           FAIL(error, in_file(option_name(option)), "it needs --timeline too");
}

static bool read_observing(const Arguments *arguments, Mode mode, Observing *observing,
                           Error *error) {
    const char *const *values = arguments->values;
    bool is_accelsim = false;
    *observing = (Observing){
        .listing = values[OPTION_HTML] != NULL, .cycles = {0, USUAL_CYCLES + 1}, .sms = {0, 1}};
    if (values[OPTION_TIMELINE])
        observing->most_events = values[OPTION_TIMELINE_CYCLES] || values[OPTION_TIMELINE_SMS]
                                     ? MOST_EVENTS
                                     : USUAL_EVENTS;
    if (values[OPTION_SOURCE] && !values[OPTION_HTML])
        return FAIL(error, in_file("--source"), "it needs --html too");
    if (values[OPTION_TIMELINE] && mode == MODE_FUNCTIONAL)
        return FAIL(error, in_file("--timeline"), "--mode functional gives no times");
    if (second_choice(arguments, OPTION_FORMAT, &is_accelsim, error) && is_accelsim &&
        !mode_simulates(mode))
        return FAIL(error, in_file("--format"),
                    "accelsim needs the counts of --mode cycle or both");
    return !failed(error) &&
           interval_option(arguments, OPTION_TIMELINE_CYCLES, &observing->cycles, error) &&
           interval_option(arguments, OPTION_TIMELINE_SMS, &observing->sms, error);
}

static bool read_checking(const Arguments *arguments, SystemOptions *gpu, Error *error) {
    static const OptionId dependents[] = {OPTION_CHECK_MEMORY, OPTION_SUPPRESSIONS};
    gpu->checks = arguments->values[OPTION_CHECK] != NULL;
    for (size_t i = 0; i < COUNT_OF(dependents); i++) {
        if (arguments->values[dependents[i]] && !gpu->checks)
            return FAIL(error, in_file(option_name(dependents[i])), "it needs --check too");
    }
    const char *size = arguments->values[OPTION_CHECK_MEMORY];
    double bytes = 0;
    if (size && !(parse_amount(AMOUNT_BYTES, size, &bytes) && bytes >= 1 && bytes < 0x1p63))
        return FAIL(error, in_file("--check-memory"), "'%s' is not a size such as 512MiB or 8GB",
                    size);
    gpu->check_bytes = (uint64_t)bytes;
    return true;
}

bool check_options_fit(const RunOptions *options, const Config *config, Error *error) {
    if (!check_plugins_take_effect(config, options->replay.gpu.mode, error))
        return false;
    return options->replay.gpu.observing.sms.first < config->sm_count ||
           FAIL(error, in_file("--timeline-sms"), "the SMs of %s are from 0 to %u", config->name,
                (unsigned)config->sm_count - 1);
}

bool read_run_options(const Arguments *arguments, RunOptions *options, Error *error) {
    ReplayOptions *replay = &options->replay;
    unsigned mode = MODE_CYCLE;
    uint64_t threads = available_cores();
    bool valid =
        choice_option(arguments, OPTION_MODE, &mode, error) &&
        second_choice(arguments, OPTION_CACHE_CONTROL, &replay->gpu.flush_caches, error) &&
        second_choice(arguments, OPTION_CONCURRENT_KERNELS, &replay->gpu.serialises, error) &&
        second_choice(arguments, OPTION_REST, &replay->skip_untimed, error) &&
        number_option(arguments, OPTION_MAX_CYCLES, 1, &replay->gpu.max_cycles, error) &&
        number_option(arguments, OPTION_THREADS, 1, &threads, error) &&
        read_selection(arguments, &options->selection, error) &&
        read_observing(arguments, (Mode)mode, &replay->gpu.observing, error) &&
        read_checking(arguments, &replay->gpu, error) && check_outputs_differ(arguments, error);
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
                     .serialises = options->replay.gpu.serialises,
                     .cache_control = options->replay.gpu.flush_caches ? "flush" : "none"};
}
