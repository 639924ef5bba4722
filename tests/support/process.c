#include "tests/support/process.h"

#include "sim/base/files.h"
#include "sim/base/thread_pool.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

char *read_stream(FILE *file, size_t *size) {
    fseek(file, 0, SEEK_END);
    size_t length = (size_t)ftell(file);
    rewind(file);
    char *text = allocate(length + 1, 1);
    length = fread(text, 1, length, file);
    if (size)
        *size = length;
    return text;
}

Finished run_process(const char *const *words, const char *folder) {
    FILE *out = require_memory(tmpfile());
    FILE *err = require_memory(tmpfile());
    fflush(NULL);
    uint64_t start = host_nanoseconds();
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(out), STDOUT_FILENO);
        dup2(fileno(err), STDERR_FILENO);
        if (!folder || chdir(folder) == 0)
            execvp(words[0], (char *const *)words);
        perror(words[0]);
        _exit(127);
    }
    int status = 0;
    struct rusage usage = {0};
    if (child < 0 || wait4(child, &status, 0, &usage) != child)
        abort();
    Finished finished = {
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
        .out = read_stream(out, NULL),
        .err = read_stream(err, NULL),
        .cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6,
        .wall_seconds = (double)(host_nanoseconds() - start) / 1e9,
        .peak_mebibytes = (double)usage.ru_maxrss / 1024,
    };
    fclose(out);
    fclose(err);
    return finished;
}

char *new_scratch_folder(void) {
    Error error = {0};
    char *path = make_scratch_folder(&error);
    if (!path) {
        fprintf(stderr, "%s\n", text_string(&error.message));
        abort();
    }
    return path;
}

void remove_scratch_folder(char *path) {
    remove_folder(path);
    free(path);
}
