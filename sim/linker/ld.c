// The linker that compilers find first under `lanesim build`. It runs the real one, with the shared
// CUDA runtime in place of the static one. Every way of building ends here, whether it names the
// static runtime to nvcc, to g++ or through CMake.
#include "sim/base/files.h"
#include "sim/base/tools.h"

#include <errno.h>
#include <libiberty/libiberty.h>
#include <string.h>
#include <unistd.h>

#define STATIC_RUNTIME "libcudart_static.a"

// A toolkit from Python's wheels has no name without a version.
static const char *const shared_names[] = {"libcudart.so", "libcudart.so.13", "libcudart.so.12"};

static char *shared_runtime_beside(const char *file) {
    for (size_t i = 0; i < sizeof shared_names / sizeof *shared_names; i++) {
        char *path = path_beside(file, shared_names[i]);
        if (path_exists(path))
            return path;
        free(path);
    }
    return NULL;
}

// Returns the file's path in the first folder of -L that has it, or NULL.
static char *find_library(char *const *words, const char *file) {
    for (; *words; words++) {
        if (!starts_with(*words, "-L"))
            continue;
        const char *folder = (*words)[2] ? *words + 2 : words[1];
        char *path = format_string("%s/%s", folder ? folder : "", file);
        if (path_exists(path))
            return path;
        free(path);
    }
    return NULL;
}

// Returns the shared runtime to link if the word names either runtime, and otherwise NULL.
static char *runtime_for(char *const *words, const char *word, Error *error) {
    if (strcmp(word, "-lcudart") == 0)
        return find_library(words, shared_names[0]);
    bool is_searched =
        strcmp(word, "-lcudart_static") == 0 || strcmp(word, "-l:" STATIC_RUNTIME) == 0;
    if (!is_searched && (*word == '-' || strcmp(base_name(word), STATIC_RUNTIME) != 0))
        return NULL;
    char *archive = is_searched ? find_library(words, STATIC_RUNTIME) : copy_string(word);
    char *shared = archive ? shared_runtime_beside(archive) : NULL;
    if (!shared)
        error_set(error, in_file(archive ? archive : word),
                  archive ? "there is no libcudart.so beside it to link in its place"
                          : "no folder that -L names has " STATIC_RUNTIME);
    free(archive);
    return shared;
}

// The static runtime needed no search path, either to run or to link against what has it. With this
// one, neither does the shared runtime.
static void add_runtime(Notes *changed, char *runtime) {
    char *folder = path_beside(runtime, ".");
    char *const words[] = {copy_string("--push-state"),
                           copy_string("-Bdynamic"),
                           runtime,
                           copy_string("--pop-state"),
                           copy_string("-rpath"),
                           require_memory(realpath(folder, NULL))};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        ARRAY_PUSH(changed, words[i]);
    free(folder);
}

// A partial link cannot take a shared library.
static bool is_partial(char *const *words) {
    for (; *words; words++) {
        if (strcmp(*words, "-r") == 0 || strcmp(*words, "--relocatable") == 0)
            return true;
    }
    return false;
}

// A link that names no runtime keeps its words as they were, response files included.
static char **with_shared_runtime(int count, char **given, Error *error) {
    char **words = dupargv(given);
    expandargv(&count, &words);
    Notes changed = {0};
    bool is_final = !is_partial(words);
    for (int i = 0; i < count && is_final; i++) {
        char *runtime = runtime_for(words, words[i], error);
        if (runtime)
            add_runtime(&changed, runtime);
        else
            ARRAY_PUSH(&changed, copy_string(words[i]));
    }
    freeargv(words);
    if (changed.count <= (size_t)count) {
        notes_free(&changed);
        return given;
    }
    ARRAY_PUSH(&changed, NULL);
    return changed.items;
}

// gcc adds its own folders to COMPILER_PATH before it links, and looks on PATH after those.
static char *find_real_linker(const char *name, Error *error) {
    const char *compiler_path = getenv("COMPILER_PATH");
    const char *path = getenv("PATH");
    char *folders = format_string("%s:%s", compiler_path ? compiler_path : "", path ? path : "");
    char *found = NULL;
    for (char *rest = folders; rest && !found;) {
        const char *folder = strsep(&rest, ":");
        // Another installation's wrapper would find this one again.
        if (!strstr(folder, "/lanesim/linker"))
            found = find_in_folders(folder, name);
    }
    free(folders);
    if (!found)
        error_set(error, NOWHERE, "%s was not found on PATH", name);
    return found;
}

int main(int argc, char **argv) {
    Error error = {0};
    char *linker = find_real_linker(base_name(argv[0]), &error);
    char **words = with_shared_runtime(argc, argv, &error);
    if (!failed(&error)) {
        words[0] = linker;
        execv(linker, words);
        error_set(&error, in_file(linker), "cannot run: %s", strerror(errno));
    }
    fprintf(stderr, "lanesim: error: %s\n", text_string(&error.message));
    _exit(ERROR_INPUT);
}
