#include "sim/cli/child.h"

#include "sim/base/files.h"
#include "sim/channel/folder.h"
#include "sim/cli/installation.h"
#include "sim/cli/interrupts.h"
#include "sim/cli/supervisor.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// The channel is polled, so that sending a result costs the program no system call.
enum { SHORTEST_POLL_NANOSECONDS = 1000000, LONGEST_POLL_NANOSECONDS = 32000000 };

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
static bool preload_sanitizer(void) {
    Dl_info library;
    const void *symbol = dlsym(RTLD_DEFAULT, "__asan_init");
    symbol = symbol ? symbol : dlsym(RTLD_DEFAULT, "__tsan_init");
    if (!symbol || !dladdr(symbol, &library) || !strstr(library.dli_fname, ".so"))
        return false;
    put_first_in("LD_PRELOAD", library.dli_fname);
    put_first_in("ASAN_OPTIONS", "detect_leaks=0:handle_segv=0:allocator_may_return_null=1");
    return true;
}

static void redirect_libraries(const HostProgram *program, const char *folder, bool checks) {
    put_first_in("LD_AUDIT", format_string("%s/liblanesim-audit.so", folder));
    // Spaces divide this list, so it has only the name, which the audit library resolves.
    put_first_in("LD_PRELOAD", "liblanesim-clocks.so");
    if (checks)
        put_first_in("LD_PRELOAD", "liblanesim-buffers.so");
    put_first_in("ASAN_OPTIONS", "verify_asan_link_order=0");
    setenv("NVTX_INJECTION64_PATH", format_string("%s/liblanesim-runtime.so", folder), 1);
    // Tools that compile code as the program runs look here for a libcuda to link with.
    put_first_in("LD_LIBRARY_PATH", folder);
    // With an audit library, the loader sizes static thread-local storage before it has seen the
    // program's libraries. Allocators need a few kilobytes of it, and two sanitizers far more.
    bool needs_much = preload_sanitizer() || program->has_large_tls;
    put_first_in("GLIBC_TUNABLES", needs_much ? "glibc.rtld.optional_static_tls=1048576"
                                              : "glibc.rtld.optional_static_tls=4096");
}

// Returns only if it fails.
static void become_program(const Child *child, const HostProgram *program, const char *const *words,
                           size_t count) {
    setenv(CHANNEL_VARIABLE, child->receiver.folder, 1);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Kernels see the addresses of registered host memory, and the caches hash them.
    personality((unsigned long)personality(0xffffffff) | ADDR_NO_RANDOMIZE);
    sigprocmask(SIG_SETMASK, &child->blocked_before, NULL);

    char **arguments = NEW_ARRAY(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        arguments[i] = copy_string(words[i]);
    execv(program->path, arguments);
}

static void fork_program(Child *child, const HostProgram *program, const char *const *words,
                         size_t count, const char *libraries, bool checks) {
    pid_t parent = getpid();
    signal(SIGCHLD, SIG_DFL);
    fflush(stdout);
    child->supervisor = fork();
    if (child->supervisor == 0) {
        if (start_supervisor(parent, child->receiver.folder, &child->outcome->status)) {
            redirect_libraries(program, libraries, checks);
            become_program(child, program, words, count);
        }
        child->outcome->start_errno = errno;
        _exit(ERROR_INPUT);
    }
    if (child->supervisor < 0) {
        child->outcome->start_errno = errno;
        child->supervisor = 0;
    }
}

bool child_start(Child *child, const HostProgram *program, const char *const *words, size_t count,
                 const Settings *settings, const Config *config, Error *error) {
    void *shared =
        mmap(NULL, sizeof(Outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *child =
        (Child){program->name, .outcome = require_memory(shared == MAP_FAILED ? NULL : shared)};
    // Signals wait until they can be forwarded, so that none leaves the channel's folder behind.
    sigset_t blocked;
    sigfillset(&blocked);
    sigprocmask(SIG_SETMASK, &blocked, &child->blocked_before);
    char *libraries = find_libraries(program, error);
    // Frameworks keep what they have tuned under this name.
    char *key = format_string("%016" PRIx64 "-%d", config_hash(config), (int)settings->system.mode);
    setenv("LANESIM_TIMING_KEY", key, 1);
    free(key);
    if (!failed(error) && receiver_open(&child->receiver, settings, config, error))
        fork_program(child, program, words, count, libraries, settings->system.checks);
    free(libraries);
    forward_signals(child->supervisor);
    blocked = child->blocked_before;
    sigaddset(&blocked, SIGCHLD);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    return !failed(error);
}

// Waits for at most that long.
static void await_supervisor(Child *child, long nanoseconds) {
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    int status = 0;
    if (sigtimedwait(&ended, NULL, &(struct timespec){0, nanoseconds}) < 0 ||
        waitpid(child->supervisor, &status, WNOHANG) == 0)
        return;
    child->supervisor = 0;
    change_addressee(0);
    if (status)
        child->outcome->status = status;
}

ChannelMessage *child_receive(Child *child, Error *error) {
    for (long pause = SHORTEST_POLL_NANOSECONDS;;) {
        ChannelMessage *message = receiver_next(&child->receiver, error);
        if (message && message->kind == SENT_ACTIVITY) {
            activity_set(&child->activity, message->notice);
            channel_message_free(message);
            continue;
        }
        if (message || !child->supervisor)
            activity_erase(&child->activity);
        if (message)
            return message;
        if (!child->supervisor)
            break;
        activity_show(&child->activity);
        await_supervisor(child, pause);
        pause = pause < LONGEST_POLL_NANOSECONDS ? 2 * pause : pause;
    }
    if (child->outcome->start_errno)
        error_set(error, in_file(child->name), "cannot run: %s",
                  strerror(child->outcome->start_errno));
    return NULL;
}

void child_close(Child *child) {
    receiver_close(&child->receiver);
    activity_free(&child->activity);
    munmap(child->outcome, sizeof *child->outcome);
    stop_forwarding();
    sigprocmask(SIG_SETMASK, &child->blocked_before, NULL);
}
