// Finding a sweep's traces and programs, and what identifies each.
#include "sim/study/study.h"

#include "sim/base/files.h"
#include "sim/base/source_files.h"
#include "sim/cli/commands.h"
#include "sim/cli/program.h"
#include "sim/cli/run_options.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

static const OptionId run_options[] = {
    OPTION_CACHE_CONTROL,      OPTION_KERNEL,          OPTION_INVOCATIONS,
    OPTION_LAUNCH_SKIP,        OPTION_STOP_AFTER,      OPTION_REST,
    OPTION_MAX_CYCLES,         OPTION_SAMPLE,          OPTION_OVERRUNS,
    OPTION_ARITHMETIC,         OPTION_UNKNOWN_OPCODES, OPTION_CONCURRENT_KERNELS,
    OPTION_PROFILE_FROM_START, OPTION_NVTX_INCLUDE};
// These are used once, to convert a capture.
static const OptionId import_options[] = {OPTION_BINARY,     OPTION_BLOCK_SIZE,
                                          OPTION_REGISTERS,  OPTION_SHARED_BYTES,
                                          OPTION_TRACE_ARCH, OPTION_ALLOW_INCOMPLETE};

static uint64_t hash_with(uint64_t hash, const char *text) {
    return XXH3_64bits_withSeed(text, strlen(text), hash);
}

static bool hash_stream(FILE *stream, const char *path, uint64_t *hash, Error *error) {
    char buffer[1 << 16];
    XXH3_state_t *state = require_memory(XXH3_createState());
    XXH3_64bits_reset_withSeed(state, *hash);
    rewind(stream);
    for (size_t size = 0; (size = fread(buffer, 1, sizeof buffer, stream)) > 0;)
        XXH3_64bits_update(state, buffer, size);
    *hash = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return !ferror(stream) || FAIL(error, in_file(path), "cannot read: %s", strerror(errno));
}

bool hash_file(const char *path, uint64_t *hash, Error *error) {
    FILE *stream = fopen(path, "re");
    if (!stream)
        return FAIL(error, in_file(path), "cannot open: %s", strerror(errno));
    bool done = hash_stream(stream, path, hash, error);
    fclose(stream);
    return done;
}

void add_run_options(const Workload *workload, Notes *words) {
    for (size_t i = 0; i < COUNT_OF(run_options); i++) {
        const char *value = workload->options.values[run_options[i]];
        if (value && run_options[i] != OPTION_NVTX_INCLUDE)
            ARRAY_PUSH(words, format_string("%s%s%s", option_name(run_options[i]),
                                            run_options[i] == OPTION_SAMPLE ? "" : "=", value));
    }
    for (const char *line = text_string(&workload->options.ranges); *line;
         line = strchr(line, '\n') + 1)
        ARRAY_PUSH(words, format_string("%s=%.*s", option_name(OPTION_NVTX_INCLUDE),
                                        (int)strcspn(line, "\n"), line));
}

static bool read_options(Workload *workload, Error *error) {
    Error found = {0};
    RunOptions unused = {0};
    if (parse_arguments(&workload->options, workload->is_program ? FOR_EXEC : FOR_RUN,
                        (int)workload->words.count, workload->words.items, &found)) {
        Arguments others = workload->options;
        for (size_t i = 0; i < COUNT_OF(run_options); i++)
            others.values[run_options[i]] = NULL;
        for (size_t i = 0; i < COUNT_OF(import_options); i++)
            others.values[import_options[i]] = NULL;
        others.values[OPTION_COMPILE_FLAGS] = NULL;
        check_compile_flags(&workload->options, workload->path, &found);
        if (others.values[OPTION_CHECK])
            error_set(&found, NOWHERE, "a sweep does not take --check; give it to lanesim %s",
                      workload->is_program ? "exec" : "run");
        for (OptionId option = 0; option < OPTION_COUNT; option++) {
            if (others.values[option])
                error_set(&found, NOWHERE,
                          "%s is for the sweep to choose; see gpu, set, clock, mode, plugins and "
                          "seeds in its file",
                          option_name(option));
        }
        if (others.operands.count)
            error_set(&found, NOWHERE, "'%s' is no option", others.operands.items[0]);
        read_run_options(&workload->options, &unused, &found);
    }
    if (failed(&found))
        error_set(error, workload->place, "the options of %s: %s", workload->name,
                  text_string(&found.message));
    selection_free(&unused.selection);
    error_free(&found);
    return !failed(error);
}

static bool make_absolute(const Study *study, char **path, Place place, Error *error) {
    char *beside = path_beside(study->path, *path);
    char *absolute = realpath(beside, NULL);
    if (absolute) {
        free(*path);
        *path = absolute;
    } else {
        error_set(error, place, "cannot open %s: %s", beside, strerror(errno));
    }
    free(beside);
    return absolute != NULL;
}

Trace *open_workload(const Workload *workload, Error *error) {
    TraceOptions options = {0};
    return read_trace_options(&workload->options, &options, error)
               ? open_trace_at(workload->path, options, error)
               : NULL;
}

static void note_features(Workload *workload, const Launch *launch) {
    Features *features = &workload->features;
    workload->arch = (unsigned)max_u64(workload->arch, launch->arch);
    features->has_clusters |= volume(launch->cluster) > 1;
    features->has_shared |= launch->shared_bytes != 0;
    *(is_excerpt(launch) ? &features->has_excerpts : &features->has_addresses) = true;
    ARRAY_FOR_EACH(const Instruction, instruction, &launch->code) {
        features->units |= bit(instruction->unit);
        features->actions |= bit(instruction->action);
        features->has_shared |= instruction->space == SPACE_SHARED;
    }
}

// A capture is converted once, so that each run need not read its text.
static void prepare_trace(const Study *study, Workload *workload, bool is_dry, Error *error) {
    Trace *trace = open_workload(workload, error);
    if (!trace)
        return;
    ARRAY_FOR_EACH(const Command, command, &trace->file.commands) {
        Source *source = command->kind == COMMAND_LAUNCH && !failed(error)
                             ? trace_open_launch(trace, command, error)
                             : NULL;
        if (source)
            note_features(workload, &source->launch);
        source_close(source);
    }
    hash_stream(trace->stream, workload->path, &workload->hash, error);
    workload->replayed = trace->imported && !is_dry ? format_string("%s/inputs/%016" PRIx64 ".lst",
                                                                    study->folder, workload->hash)
                                                    : copy_string(workload->path);
    if (!failed(error) && !path_exists(workload->replayed))
        trace_save(trace, workload->replayed, error);
    trace_close(trace);
}

// Two compilations of one source differ, so it is known by its text. What else a run reads is
// learnt as it runs.
static void prepare_program(const Study *study, Workload *workload, Error *error) {
    SourceFiles files = {0};
    HostProgram program = {0};
    const char *flags = workload->options.values[OPTION_COMPILE_FLAGS];
    workload->hash = hash_with(0, workload->path);
    if (flags)
        workload->hash = hash_with(workload->hash, flags);
    if (is_source(workload->path))
        source_files_read(&files, workload->path, error);
    else if (host_program_find(&program, workload->path, error))
        hash_file(workload->path, &workload->hash, error);
    workload->arch = is_hip_source(workload->path) ? ARCH_GFX942 : program.arch;
    ARRAY_FOR_EACH(const SourceFile, file, &files)
        hash_file(file->path, &workload->hash, error);
    ARRAY_FOR_EACH(char *const, argument, &workload->arguments)
        workload->hash = hash_with(workload->hash, *argument);
    ARRAY_FOR_EACH(char *, input, &workload->inputs) {
        if (make_absolute(study, input, workload->place, error))
            hash_file(*input, &workload->hash, error);
    }
    host_program_free(&program);
    source_files_free(&files);
}

bool study_prepare_workloads(Study *study, bool is_dry, Error *error) {
    ARRAY_FOR_EACH(Workload, workload, &study->workloads) {
        if (!read_options(workload, error) ||
            !make_absolute(study, &workload->path, workload->place, error))
            return false;
        const char **binary = &workload->options.values[OPTION_BINARY];
        if (*binary) {
            ARRAY_PUSH(&workload->words, path_beside(study->path, *binary));
            *binary = workload->words.items[workload->words.count - 1];
        }
        if (workload->is_program)
            prepare_program(study, workload, error);
        else
            prepare_trace(study, workload, is_dry, error);
    }
    return !failed(error);
}
