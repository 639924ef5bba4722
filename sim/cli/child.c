#include "sim/cli/child.h"

#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "sim/cli/installation.h"
#include "sim/cli/interrupts.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static char *find_libraries(const HostProgram *program, Error *error) {
    char *folder = find_stand_ins(error);
    if (folder && program->runtime_library) {
        char *library = format_string("%s/%s", folder, program->runtime_library);
        if (!path_exists(library))
            error_set(error, in_file(program->name),
                      "it needs %s; lanesim has CUDA 12 and 13, and HIP 5, 6 and 7",
                      program->runtime_library);
        free(library);
    }
    return folder;
}

// Under `make sanitize` and `make races` the libraries need one that insists on being loaded first.
static void preload_sanitizer(void) {
    Dl_info library;
    const void *symbol = dlsym(RTLD_DEFAULT, "__asan_init");
    symbol = symbol ? symbol : dlsym(RTLD_DEFAULT, "__tsan_init");
    if (!symbol || !dladdr(symbol, &library) || !strstr(library.dli_fname, ".so"))
        return;
    put_first_in("LD_PRELOAD", library.dli_fname);
    put_first_in("ASAN_OPTIONS", "detect_leaks=0:handle_segv=0:allocator_may_return_null=1");
}

static void redirect_libraries(const HostProgram *program, const char *folder) {
    put_first_in("LD_LIBRARY_PATH", folder);
    // A program's RPATH comes before that, but not before a preload, whose list spaces divide.
    if (program->runtime_library && !strchr(folder, ' ')) {
        char *libraries = format_string("%s/%s:%s/liblanesim-runtime.so", folder,
                                        program->runtime_library, folder);
        put_first_in("LD_PRELOAD", libraries);
        free(libraries);
    }
    preload_sanitizer();
}

static _Noreturn void become_program(const HostProgram *program, const char *const *words,
                                     size_t count, const Settings *settings, int settings_file) {
    const int inherited[] = {settings_file, settings->results_file, settings->trace_file};
    for (size_t i = 0; i < COUNT_OF(inherited); i++) {
        if (inherited[i] != NO_FILE)
            fcntl(inherited[i], F_SETFD, 0);
    }
    setenv(SETTINGS_VARIABLE, format_string("%d", settings_file), 1);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Kernels see the addresses of registered host memory, and the caches hash them.
    personality((unsigned long)personality(0xffffffff) | ADDR_NO_RANDOMIZE);

    char **arguments = NEW_ARRAY(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        arguments[i] = copy_string(words[i]);
    execv(program->path, arguments);
    Error error = {0};
    error_set(&error, in_file(program->name), "cannot run: %s", strerror(errno));
    send_failure(settings->results_file, &error);
    _exit(ERROR_INPUT);
}

bool child_start(Child *child, const HostProgram *program, const char *const *words, size_t count,
                 Settings settings, const Config *config, FILE *trace, Error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(error, NOWHERE, "cannot make a pipe: %s", strerror(errno));
    settings.results_file = ends[1];
    settings.trace_file = trace ? fileno(trace) : NO_FILE;
    char *libraries = find_libraries(program, error);
    FILE *file = failed(error) ? NULL : open_scratch_file(error);
    if (file && settings_write(fileno(file), &settings, config, error)) {
        child->process = fork();
        if (child->process == 0) {
            redirect_libraries(program, libraries);
            become_program(program, words, count, &settings, fileno(file));
        }
        if (child->process < 0)
            error_set(error, in_file(program->name), "cannot start: %s", strerror(errno));
    }
    if (file)
        fclose(file);
    free(libraries);
    close(ends[1]);
    if (failed(error)) {
        close(ends[0]);
        return false;
    }
    child->news = require_memory(fdopen(ends[0], "r"));
    forward_interrupts(child->process);
    return true;
}

int child_wait(Child *child) {
    int status = 0;
    fclose(child->news);
    while (waitpid(child->process, &status, 0) < 0 && errno == EINTR) {
    }
    stop_forwarding();
    return status;
}
