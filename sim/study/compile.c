// Compiling a sweep's sources: once for each target, and again when what the compiler read changes.
#include "sim/study/pass.h"

#include "sim/base/files.h"
#include "sim/cli/installation.h"
#include "sim/cli/program.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

char *binary_of(const Pass *pass, const Task *task) {
    const Workload *workload = task->workload;
    return is_source(workload->path)
               ? format_string("%s/inputs/%016" PRIx64 "-%s", pass->study->folder, workload->hash,
                               label_arch(task->point->arch).text)
               : copy_string(workload->path);
}

char *change_to_source(Pass *pass, const Task *task) {
    char *binary = binary_of(pass, task);
    char *change = path_exists(binary) ? what_changed(&pass->states, binary, pass->workplace)
                                       : copy_string("its compiled program has gone");
    free(binary);
    return change;
}

bool begin_lists(const char *stem, Error *error) {
    char *reads = format_string("%s.reads", stem);
    char *path = format_string("%s.environment", stem);
    char *list = list_environment();
    unlink(reads);
    publish_text(list, path, error);
    free(list);
    free(path);
    free(reads);
    return !failed(error);
}

// It gets its name only once it can be run.
static void keep_compiled(const HostProgram *program, const char *path, Error *error) {
    char *draft = format_string("%s.part", path);
    FILE *contents = fopen(program->path, "re");
    if (!contents || (publish_file(contents, draft, error) &&
                      (chmod(draft, 0755) != 0 || rename(draft, path) != 0)))
        error_set(error, in_file(path), "cannot write: %s", strerror(errno));
    if (contents)
        fclose(contents);
    free(draft);
}

static _Noreturn void become_compiler(const Pass *pass, const Task *task, const char *binary,
                                      FILE *messages) {
    HostProgram program = {0};
    Error error = {0};
    // Paths among the flags are as seen from the sweep's file, like its other paths.
    if (chdir(pass->workplace) != 0)
        error_set(&error, in_file(pass->workplace), "cannot enter: %s", strerror(errno));
    watch_reads(format_string("%s.reads", binary));
    add_installed_tools();
    const char *flags = task->workload->options.values[OPTION_COMPILE_FLAGS];
    if (!failed(&error) &&
        host_program_compile(&program, task->workload->path, flags, task->point->arch, &error))
        keep_compiled(&program, binary, &error);
    fputs(text_string(&error.message), messages);
    fflush(messages);
    _exit(failed(&error));
}

// Returns why it failed, newly allocated; or NULL.
static char *compile(const Pass *pass, const Task *task, const char *binary, Error *error) {
    FILE *messages = begin_lists(binary, error) ? open_scratch_file(error) : NULL;
    if (!messages)
        return NULL;
    unlink(binary);
    fflush(NULL);
    pid_t process = fork();
    if (process == 0)
        become_compiler(pass, task, binary, messages);
    if (process > 0)
        waitpid(process, NULL, 0);
    char *failure = NULL;
    size_t room = 0;
    rewind(messages);
    if (getdelim(&failure, &room, '\0', messages) <= 0) {
        free(failure);
        failure = path_exists(binary) ? NULL : copy_string("the compiler could not be run");
    }
    fclose(messages);
    return failure;
}

void pass_compile(Pass *pass, Error *error) {
    NameTable binaries = {0};
    Notes failures = {0}; // for each of those, or NULL
    ARRAY_RESERVE(&failures, pass->tasks.count + 1);
    ARRAY_FOR_EACH(Task, task, &pass->tasks) {
        if (!is_missing(task) || !is_source(task->workload->path) || failed(error))
            continue;
        char *binary = binary_of(pass, task);
        uint32_t number = name_table_add(&binaries, binary);
        if (number == failures.count) {
            char *change = change_to_source(pass, task);
            bool is_kept = !change || (pass->study->reuses_any && path_exists(binary));
            ARRAY_PUSH(&failures, is_kept ? NULL : compile(pass, task, binary, error));
            free(change);
        }
        if (failures.items[number]) {
            task->failure = copy_string(failures.items[number]);
            task->failure_kind = ERROR_INPUT;
        }
        free(binary);
    }
    notes_free(&failures);
    name_table_free(&binaries);
}
