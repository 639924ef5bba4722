// Puts sim/python/ on the path of every Python that a program starts, whatever its scripts have
// done to PYTHONPATH. Python reads the variable after this has run.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((constructor)) static void extend_python_path(void) {
    static const char anchor = 0;
    Dl_info own;
    if (!dlsym(RTLD_DEFAULT, "Py_Initialize")) {
        dlerror(); // The program must not find an error that is not its own.
        return;
    }
    const char *slash = dladdr(&anchor, &own) ? strrchr(own.dli_fname, '/') : NULL;
    const char *before = getenv("PYTHONPATH");
    before = before ? before : "";
    char *path = NULL;
    if (!slash || asprintf(&path, "%.*s/python%s%s", (int)(slash - own.dli_fname), own.dli_fname,
                           *before ? ":" : "", before) < 0)
        return;
    size_t length = strcspn(path, ":");
    if (strncmp(before, path, length) != 0 || (before[length] && before[length] != ':'))
        setenv("PYTHONPATH", path, 1);
    free(path);
}
