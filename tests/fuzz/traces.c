// What a reader accepts, both models must survive, so short traces are also replayed.
#include "tests/fuzz/parsers.h"

#include "sim/config/preset.h"
#include "sim/system/replay.h"
#include "sim/trace/survey.h"

#include <string.h>

enum { MOST_INSTRUCTIONS = 5000, MOST_BLOCKS = 4096, MOST_CYCLES = 200000 };

// Loading takes longer than most inputs do.
static const Config *small_gpu(const char *name) {
    static const char *const settings[] = {"sm.count=8",     "cluster.gpcs=1", "l2.slices=8",
                                           "l2.size=256KiB", "llc.size=0",     "dram.channels=8"};
    static Config configs[16];
    Config *config = configs;
    while (config->name && strcmp(config->name, name) != 0)
        config++;
    Error error = {0};
    if (config->name)
        return config;
    config_load(config, name, &error);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        config_override(config, settings[i], &error);
    if (!config_finish(config, "boost", &error) || failed(&error))
        abort();
    return config;
}

// Returns its newest architecture, or 0 if it is too long to replay.
static unsigned read_through(const Trace *trace, Error *error) {
    Survey survey = {0};
    unsigned arch = 0;
    bool is_short = trace->file.launches.count < 20;
    ARRAY_FOR_EACH(const Command, command, &trace->file.commands) {
        Source *source = command->kind == COMMAND_LAUNCH && is_short && !failed(error)
                             ? trace_open_launch(trace, command, error)
                             : NULL;
        if (source && (is_short = volume(source->launch.grid) <= MOST_BLOCKS)) {
            survey_launch(&survey, source, NOWHERE);
            arch = (unsigned)max_u64(arch, source->launch.arch);
        }
        source_close(source);
    }
    is_short = is_short && survey.warp_instructions <= MOST_INSTRUCTIONS;
    survey_free(&survey);
    return is_short && !failed(error) ? arch : 0;
}

// The input's size chooses the options.
static void replay(const char *path, size_t size, Error *error) {
    TraceOptions options = {
        .allow_incomplete = size & 1, .unknown_as_alu = size & 2, .keeps_to_one_thread = true};
    Trace *trace = trace_open(path, &options, error);
    unsigned arch = trace ? read_through(trace, error) : 0;
    if (arch) {
        Config config = *small_gpu(preset_for_arch(arch));
        ReplayOptions how = {.gpu = {.mode = MODE_BOTH, .max_cycles = MOST_CYCLES, .threads = 1}};
        Selection selection;
        ReplayPlan plan = {0};
        config.sm_reconvergence = isa_of(arch) == ISA_SASS ? size / 4 % 3 : 0;
        if (selection_init(&selection, (SelectionRules){0}, error) &&
            plan_replay(trace, &config, &selection, &plan, error))
            run_replay(trace, &config, &plan, &how, error);
        replay_plan_free(&plan);
        selection_free(&selection);
    }
    trace_close(trace);
}

void parse_nvbit(FuzzInput input, Error *error) {
    bool is_list = memmem(input.data, input.size, "\n@@ ", 4) != NULL;
    char *path = write_files(input, is_list ? "kernelslist.g" : "kernel-1.traceg");
    replay(path, input.size, error);
    free(path);
}

void parse_lst(FuzzInput input, Error *error) {
    char *path = write_whole(input, "trace.lst");
    replay(path, input.size, error);
    free(path);
}

void parse_rocm(FuzzInput input, Error *error) {
    free(write_files(input, "filenames.json"));
    replay(input.folder, input.size, error);
}
