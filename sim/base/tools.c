#include "sim/base/tools.h"

#include "sim/base/bits.h"
#include "sim/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

char *find_in_folders(const char *folders, const char *name) {
    while (folders && *folders) {
        size_t length = strcspn(folders, ":");
        char *path = format_string("%.*s/%s", (int)length, folders, name);
        if (length && is_runnable(path))
            return path;
        free(path);
        folders += length + (folders[length] == ':');
    }
    return NULL;
}

// A program in a conda environment has that environment's tools beside it. A Python names its own
// in sim/python/lanesim/environment.py.
static char *cuda_folders(void) {
    const char *home = variable("CUDA_HOME");
    char *program = realpath("/proc/self/exe", NULL);
    char *beside = path_beside(program ? program : "", "");
    char *folders = format_string("%s:%s:%s:%s%s:/usr/local/cuda/bin:%s", variable("LANESIM_TOOLS"),
                                  variable("LANESIM_PYTHON_TOOLS"), variable("PATH"), home,
                                  *home ? "/bin" : "", beside);
    free(beside);
    free(program);
    return folders;
}

Notes cuda_library_paths(const char *stem) {
    static const char *const places[] = {".", "../lib64", "../lib"};
    static const int versions[] = {13, 12};
    Notes paths = {0};
    char *usual = cuda_folders();
    char *folders = format_string("%s:%s", usual, variable("LANESIM_CUDA12"));
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        notes_add(&paths, "%s.so.%d", stem, versions[i]);
    for (char *rest = folders; rest;) {
        const char *folder = strsep(&rest, ":");
        for (size_t i = 0; *folder && i < COUNT_OF(places) * COUNT_OF(versions); i++) {
            char *path = format_string("%s/%s/%s.so.%d", folder, places[i / COUNT_OF(versions)],
                                       stem, versions[i % COUNT_OF(versions)]);
            if (path_exists(path))
                notes_add(&paths, "%s", path);
            free(path);
        }
    }
    free(folders);
    free(usual);
    return paths;
}

char *find_cuda_tool(const char *name, Error *error) {
    char *folders = cuda_folders();
    char *found = find_in_folders(folders, name);
    free(folders);
    if (!found)
        error_set(error, NOWHERE,
                  "%s is needed and was not found. It comes with the CUDA Toolkit, and in "
                  "conda-forge's cuda-%s; put its folder on PATH or in LANESIM_TOOLS",
                  name, strcmp(name, "nvdisasm") == 0 ? "nvdisasm" : "nvcc");
    return found;
}

static bool is_older_than_cuda_13(const char *tool) {
    Text printed = {0};
    Error ignored = {0};
    run_tool((const char *const[]){tool, "--version", NULL}, &printed, &ignored);
    const char *release = strstr(text_string(&printed), "release ");
    bool older = release && strtoul(release + strlen("release "), NULL, 10) < 13;
    text_free(&printed);
    error_free(&ignored);
    return older;
}

char *find_cuda_tool_for(unsigned arch, const char *name, Error *error) {
    if (arch >= OLDEST_ARCH_OF_CUDA_13)
        return find_cuda_tool(name, error);
    char *usual = cuda_folders();
    char *folders =
        format_string("%s:%s:/usr/local/cuda-12/bin", variable("LANESIM_CUDA12"), usual);
    char *found = NULL;
    for (char *rest = folders; rest && !found;) {
        found = find_in_folders(strsep(&rest, ":"), name);
        if (found && !is_older_than_cuda_13(found)) {
            free(found);
            found = NULL;
        }
    }
    free(folders);
    free(usual);
    if (!found)
        error_set(
            error, NOWHERE,
            "sm_%u needs %s from CUDA 12, and none was found. It is in conda-forge's cuda-%s=12.9, "
            "which make test installs; name its folder in LANESIM_CUDA12",
            arch, name, strcmp(name, "nvdisasm") == 0 ? "nvdisasm" : "nvcc");
    return found;
}

const char *rocm_folder(void) {
    return *variable("ROCM_PATH") ? variable("ROCM_PATH") : "/opt/rocm";
}

// PATH comes last, since a system's default LLVM is often older than gfx942.
char *find_llvm_tool(const char *name, Error *error) {
    enum { OLDEST = 19, NEWEST = 30 };
    Text folders = {0};
    text_add(&folders, "%s:%s/llvm/bin", variable("LANESIM_TOOLS"), rocm_folder());
    for (int version = OLDEST; version <= NEWEST; version++)
        text_add(&folders, ":/usr/lib/llvm-%d/bin", version);
    text_add(&folders, ":%s", variable("PATH"));
    char *found = find_in_folders(text_string(&folders), name);
    text_free(&folders);
    if (!found)
        error_set(error, NOWHERE,
                  "%s is needed and was not found. It comes with ROCm, and with LLVM %d or later "
                  "(on Debian: .ci/packages install hip); put its folder in LANESIM_TOOLS",
                  name, OLDEST);
    return found;
}

char *find_c_compiler(Error *error) {
    static const char *const names[] = {"cc", "gcc", "clang"};
    char *folders = format_string("%s:%s", variable("LANESIM_TOOLS"), variable("PATH"));
    char *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(names); i++)
        found = find_in_folders(folders, names[i]);
    free(folders);
    if (!found)
        error_set(error, NOWHERE,
                  "a C compiler is needed, and none of cc, gcc and clang was found on PATH or in "
                  "LANESIM_TOOLS");
    return found;
}

static void add_contents(Text *text, int file) {
    char buffer[1 << 16];
    for (ssize_t size = 0; (size = read(file, buffer, sizeof buffer)) != 0;) {
        if (size > 0)
            text_add(text, "%.*s", (int)size, buffer);
        else if (errno != EINTR)
            return;
    }
}

// Returns 0 if the tool succeeded, -1 if it failed, or why it could not be started. Its output
// comes through a pipe, because tools take no notice when a file cannot be written to its end.
static int spawn_and_wait(const char *const *words, Text *output, FILE *err) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(err), STDERR_FILENO);
    char *const *arguments = NULL;
    memcpy(&arguments, &words, sizeof arguments); // posix_spawn does not write to them
    pid_t child = 0;
    int cause = posix_spawn(&child, words[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    add_contents(output, ends[0]);
    close(ends[0]);
    int status = 0;
    while (!cause && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return cause ? cause : status ? -1 : 0;
}

bool run_tool(const char *const *words, Text *output, Error *error) {
    FILE *err = open_scratch_file(error);
    if (!err)
        return false;
    int cause = spawn_and_wait(words, output, err);
    if (cause > 0) {
        error_set(error, in_file(words[0]), "cannot run: %s", strerror(cause));
    } else if (cause) {
        error_set(error, NOWHERE, "%s failed:\n", base_name(words[0]));
        lseek(fileno(err), 0, SEEK_SET);
        add_contents(&error->message, fileno(err));
    }
    fclose(err);
    return !cause;
}
