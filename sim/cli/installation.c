#include "sim/cli/installation.h"

#include "sim/base/files.h"

#include <string.h>

char *own_path(void) {
    static const char link[] = "/proc/self/exe";
    char *path = realpath(link, NULL);
    return path ? path : copy_string(link);
}

// As seen from the folder that holds lanesim; NULL if there is none.
static char *folder_near(const char *relative) {
    char *executable = own_path();
    char *path = path_beside(executable, relative);
    char *folder = is_folder(path) ? realpath(path, NULL) : NULL;
    free(path);
    free(executable);
    return folder;
}

// Beside lanesim where it was built, or under the same prefix where it was installed.
static char *find_folder(const char *name, const char *what, Error *error) {
    char *above = format_string("../%s", name);
    char *folder = folder_near(name);
    folder = folder ? folder : folder_near(above);
    if (!folder)
        error_set(
            error, NOWHERE,
            "cannot find %s, which make puts in %s beside lanesim, and make install in PREFIX/%s",
            what, name, name);
    free(above);
    return folder;
}

char *find_stand_ins(Error *error) {
    char *folder = find_folder("lib/lanesim", "the stand-in libraries", error);
    if (!folder || !strchr(folder, ':'))
        return folder;
    error_set(error, in_file(folder),
              "a search path cannot hold a name that has ':'; move lanesim");
    free(folder);
    return NULL;
}

char *find_samples(Error *error) {
    return find_folder("share/lanesim/traces", "the samples and labs", error);
}

char *find_headers(Error *error) {
    return find_folder("include", "lanesim_plugin.h", error);
}

static void join_into_variable(const char *variable, const char *first, const char *second) {
    bool both = first && *first && second && *second;
    char *list = format_string("%s%s%s", first ? first : "", both ? ":" : "", second ? second : "");
    setenv(variable, list, 1);
    free(list);
}

void put_first_in(const char *variable, const char *entry) {
    join_into_variable(variable, entry, getenv(variable));
}

void add_installed_tools(void) {
    char *folder = folder_near("../.tools/bin");
    if (folder)
        join_into_variable("LANESIM_TOOLS", getenv("LANESIM_TOOLS"), folder);
    free(folder);
    folder = folder_near("../.tools/cuda12/bin");
    if (folder)
        setenv("LANESIM_CUDA12", folder, 0);
    free(folder);
}
