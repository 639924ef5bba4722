#include "sim/base/tools.h"

#include "sim/base/files.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

char *find_cuda_tool(const char *name, Error *error) {
    const char *home = variable("CUDA_HOME");
    char *folders = format_string("%s:%s:%s%s:/usr/local/cuda/bin", variable("LANESIM_TOOLS"),
                                  variable("PATH"), home, *home ? "/bin" : "");
    char *found = NULL;
    char *rest = NULL;
    for (char *folder = strtok_r(folders, ":", &rest); folder && !found;
         folder = strtok_r(NULL, ":", &rest)) {
        found = format_string("%s/%s", folder, name);
        if (access(found, X_OK) != 0 || is_folder(found)) {
            free(found);
            found = NULL;
        }
    }
    free(folders);
    if (!found)
        error_set(error, NOWHERE,
                  "%s is needed and was not found. It comes with the CUDA Toolkit, and in "
                  "conda-forge's cuda-%s; put "
                  "its folder on PATH or in LANESIM_TOOLS",
                  name, strcmp(name, "nvdisasm") == 0 ? "nvdisasm" : "nvcc");
    return found;
}

static void add_contents(Text *text, FILE *file) {
    char buffer[1 << 14];
    rewind(file);
    for (size_t size = 0; (size = fread(buffer, 1, sizeof buffer, file)) > 0;)
        text_add(text, "%.*s", (int)size, buffer);
}

// Returns 0 if the tool succeeded, -1 if it failed, or why it could not be started.
static int spawn_and_wait(const char *const *words, FILE *out, FILE *err) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(err), STDERR_FILENO);
    char *const *arguments = NULL;
    memcpy(&arguments, &words, sizeof arguments); // posix_spawn does not write to them
    pid_t child = 0;
    int cause = posix_spawn(&child, words[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    while (!cause && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return cause ? cause : status ? -1 : 0;
}

bool run_tool(const char *const *words, Text *output, Error *error) {
    FILE *out = open_scratch_file(error);
    FILE *err = out ? open_scratch_file(error) : NULL;
    int cause = err ? spawn_and_wait(words, out, err) : 0;
    if (cause > 0) {
        error_set(error, in_file(words[0]), "cannot run: %s", strerror(cause));
    } else if (cause) {
        error_set(error, NOWHERE, "%s failed:\n", base_name(words[0]));
        add_contents(&error->message, err);
    } else if (err) {
        add_contents(output, out);
    }
    if (out)
        fclose(out);
    if (err)
        fclose(err);
    return err && !cause;
}
