// The options are those of "Using thread trace" in ROCprofiler-SDK's manual, and the variables
// those of Accel-Sim's tracer_tool.cu and run_hw_trace.py.
#include "sim/cli/tracer.h"

#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "sim/base/tools.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_RUN = 127 };

typedef ARRAY(char *) Words;

static char *find_rocprof(Error *error) {
    char *in_rocm = format_string("%s/bin", rocm_folder());
    const char *folders[] = {getenv("LANESIM_TOOLS"), getenv("PATH"), in_rocm};
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(folders) && !found; i++)
        found = find_in_folders(folders[i], "rocprofv3");
    if (!found)
        error_set(error, NOWHERE,
                  "rocprofv3 is not on PATH or in %s. For an AMD GPU, install ROCm 7 or give "
                  "--tracer PATH/rocprofv3; for an NVIDIA one, build Accel-Sim's tracer and give "
                  "--tracer PATH/tracer_tool.so. With no GPU, use lanesim exec --save-trace",
                  in_rocm);
    free(in_rocm);
    return found;
}

static bool check_nvbit(const Tracer *tracer, Error *error) {
    const char *pattern = tracer->rules.kernel_pattern;
    if (tracer->extra_options)
        return FAIL(
            error, in_file("--tracer-options"),
            "it is for rocprofv3; the NVBit tracer takes its settings from the environment");
    return !pattern || !pattern[strcspn(pattern, ", \t\n")] ||
           FAIL(error, in_file("--kernel"),
                "the NVBit tracer matches mangled names, and cannot take a pattern with a comma or "
                "a blank");
}

bool tracer_find(Tracer *tracer, const char *path, const char *extra_options, SelectionRules rules,
                 Error *error) {
    *tracer = (Tracer){.is_nvbit = path && strstr(base_name(path), ".so"),
                       .extra_options = extra_options,
                       .rules = rules};
    if (!path)
        return (tracer->path = find_rocprof(error)) != NULL;
    if (!path_exists(path) || is_folder(path) || (!tracer->is_nvbit && access(path, X_OK) != 0))
        return FAIL(error, in_file(path),
                    "--tracer must be the file rocprofv3, or Accel-Sim's tracer_tool.so");
    // The program may change its folder before CUDA loads the tracer.
    tracer->path = tracer->is_nvbit ? require_memory(realpath(path, NULL))
                                    : format_string("%s%s", strchr(path, '/') ? "" : "./", path);
    return !tracer->is_nvbit || check_nvbit(tracer, error);
}

static void add_word(Words *words, const char *word) {
    ARRAY_PUSH(words, copy_string(word));
}

// Left to itself, rocprofv3 traces the first launch of each kernel.
static void add_rocprof_words(const Tracer *tracer, const char *folder, Words *words) {
    const SelectionRules *rules = &tracer->rules;
    const char *start[] = {tracer->path, "--att", "-d", folder};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        add_word(words, start[i]);
    if (rules->kernel_pattern) {
        add_word(words, "--kernel-include-regex");
        add_word(words, rules->kernel_pattern);
    }
    uint64_t launches = rules->invocations ? rules->invocations : rules->stop_after;
    if (launches) {
        add_word(words, "--kernel-iteration-range");
        ARRAY_PUSH(words, format_string("[1-%" PRIu64 "]", launches));
    }
    for (const char *next = tracer->extra_options; next && *(next += strspn(next, " "));) {
        ARRAY_PUSH(words, copy_chars(next, strcspn(next, " ")));
        next += strcspn(next, " ");
    }
    add_word(words, "--");
}

// The tracer numbers all launches, so it can stop early only if every one of them is wanted.
static void set_nvbit_variables(const Tracer *tracer, const char *folder) {
    const SelectionRules *rules = &tracer->rules;
    setenv("CUDA_INJECTION64_PATH", tracer->path, 1);
    setenv("USER_DEFINED_FOLDERS", "1", 1);
    setenv("TRACES_FOLDER", folder, 1);
    Text value = {0};
    if (rules->kernel_pattern) { // which must match the whole name
        text_add(&value, "1-@.*(?:%s).*", rules->kernel_pattern);
        setenv("DYNAMIC_KERNEL_RANGE", value.items, 1);
    } else if (rules->stop_after && !rules->invocations) {
        text_add(&value, "1-%" PRIu64, rules->stop_after);
        setenv("DYNAMIC_KERNEL_RANGE", value.items, 1);
        setenv("DYNAMIC_KERNEL_LIMIT_END", value.items + strlen("1-"), 1); // for older versions
        setenv("TERMINATE_UPON_LIMIT", "1", 1);
    }
    text_free(&value);
}

static _Noreturn void become(const Tracer *tracer, const char *folder, char *const *command) {
    if (tracer->is_nvbit)
        set_nvbit_variables(tracer, folder);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    execvp(command[0], command);
    fprintf(stderr, "lanesim: error: %s: cannot run: %s\n", command[0], strerror(errno));
    _exit(CANNOT_RUN);
}

static bool run_and_wait(const Tracer *tracer, const char *folder, char *const *command,
                         Error *error) {
    Place place = in_file(command[0]);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        become(tracer, folder, command);
    if (child < 0)
        return FAIL(error, place, "cannot start: %s", strerror(errno));
    // Ctrl-C reaches the program too. We stay to say where its capture is.
    signal(SIGINT, SIG_IGN);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    signal(SIGINT, SIG_DFL);
    if (WIFSIGNALED(status))
        return FAIL(error, place, "it was ended by a signal (%s)", strsignal(WTERMSIG(status)));
    return !status || FAIL(error, place, "it ended with status %d", WEXITSTATUS(status));
}

bool tracer_run(const Tracer *tracer, const char *folder, const char *const *words, size_t count,
                Error *error) {
    Words command = {0};
    if (!tracer->is_nvbit)
        add_rocprof_words(tracer, folder, &command);
    for (size_t i = 0; i < count; i++)
        add_word(&command, words[i]);
    ARRAY_PUSH(&command, NULL);
    bool done = run_and_wait(tracer, folder, command.items, error);
    ARRAY_FOR_EACH(char *, word, &command)
        free(*word);
    free(command.items);
    return done;
}
