// Follows a run with ptrace. A seccomp filter stops it only at the calls that name a file.
#include "sim/cli/reads/reads.h"

#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "sim/base/tool_cache.h"
#include "sim/cli/interrupts.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__
#define OWN_ARCH AUDIT_ARCH_X86_64
#else
#define OWN_ARCH AUDIT_ARCH_AARCH64
#endif

enum { NONE = -1 };

typedef enum { CALL_OPENS, CALL_READS, CALL_LOOKS, CALL_LISTS, CALL_MAKES, CALL_HIDES } CallKind;

typedef struct {
    uint32_t number;
    CallKind kind;
    int folder, path; // which arguments; an open's flags follow its path
} Call;

static const Call calls[] = {
#ifdef SYS_open
    {SYS_open, CALL_OPENS, NONE, 0},
    {SYS_creat, CALL_MAKES, NONE, 0},
    {SYS_stat, CALL_LOOKS, NONE, 0},
    {SYS_lstat, CALL_LOOKS, NONE, 0},
    {SYS_access, CALL_LOOKS, NONE, 0},
    {SYS_mkdir, CALL_MAKES, NONE, 0},
    {SYS_rename, CALL_READS, NONE, 0},
    {SYS_rename, CALL_MAKES, NONE, 1},
    {SYS_link, CALL_READS, NONE, 0},
    {SYS_link, CALL_MAKES, NONE, 1},
    {SYS_symlink, CALL_READS, NONE, 0},
    {SYS_symlink, CALL_MAKES, NONE, 1},
    {SYS_getdents, CALL_LISTS, 0, NONE},
#endif
    {SYS_openat, CALL_OPENS, 0, 1},
    {SYS_openat2, CALL_READS, 0, 1},
    {SYS_execve, CALL_READS, NONE, 0},
    {SYS_execveat, CALL_READS, 0, 1},
    {SYS_newfstatat, CALL_LOOKS, 0, 1},
    {SYS_statx, CALL_LOOKS, 0, 1},
    {SYS_faccessat, CALL_LOOKS, 0, 1},
    {SYS_faccessat2, CALL_LOOKS, 0, 1},
    {SYS_mkdirat, CALL_MAKES, 0, 1},
    {SYS_renameat, CALL_READS, 0, 1},
    {SYS_renameat, CALL_MAKES, 2, 3},
    {SYS_renameat2, CALL_READS, 0, 1},
    {SYS_renameat2, CALL_MAKES, 2, 3},
    {SYS_linkat, CALL_READS, 0, 1},
    {SYS_linkat, CALL_MAKES, 2, 3},
    {SYS_symlinkat, CALL_READS, 1, 0},
    {SYS_symlinkat, CALL_MAKES, 1, 2},
    {SYS_getdents64, CALL_LISTS, 0, NONE},
    {SYS_io_uring_setup, CALL_HIDES, NONE, NONE}};

typedef struct {
    bool is_own; // the run made it
    bool was_used[USE_COUNT];
    uint64_t states[USE_COUNT];
    bool is_relative; // to the folder in which the run began
} Seen;

typedef struct {
    char *folder, *cache, *temporary;
    NameTable paths;
    ARRAY(Seen) seen;
    bool has_missed;
} Watch;

static void install_filter(void) {
    struct sock_filter code[COUNT_OF(calls) + 5] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCH, 0, COUNT_OF(calls) + 2),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    size_t count = 3;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        code[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number,
                                                     (uint8_t)(COUNT_OF(calls) - i), 0);
    code[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    code[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){(unsigned short)count, code});
}

// Where one of a process's links in /proc leads. Newly allocated, or NULL.
static char *link_of(pid_t process, const char *name) {
    char *link = format_string("/proc/%d/%s", process, name);
    char *target = realpath(link, NULL);
    free(link);
    return target;
}

static char *folder_of(pid_t process, int descriptor) {
    char *name = descriptor == AT_FDCWD ? copy_string("cwd") : format_string("fd/%d", descriptor);
    char *folder = link_of(process, name);
    free(name);
    return folder;
}

static bool read_string(pid_t process, uint64_t address, char text[PATH_MAX]) {
    for (size_t at = 0; at < PATH_MAX;) {
        size_t skipped = (address + at) % sizeof(long);
        size_t length = min_u64(sizeof(long) - skipped, PATH_MAX - at);
        errno = 0;
        long word = ptrace(PTRACE_PEEKDATA, process, address + at - skipped, NULL);
        if (errno)
            return false;
        if (memchr(memcpy(text + at, (char *)&word + skipped, length), '\0', length))
            return true;
        at += length;
    }
    return false;
}

// The tools' cache is filled in another order each time, and holds nothing but what they would
// make.
static bool is_no_input(const Watch *watch, const char *path) {
    return starts_with(path, "/proc/") || starts_with(path, "/sys/") ||
           (starts_with(path, "/dev/") && !starts_with(path, "/dev/shm/")) ||
           (watch->cache && starts_with(path, watch->cache));
}

// `use` is USE_COUNT for one that is made.
static void note(Watch *watch, const char *path, Use use, bool is_relative) {
    if (is_no_input(watch, path))
        return;
    uint32_t number = name_table_add(&watch->paths, path);
    if (number == watch->seen.count)
        ARRAY_PUSH(&watch->seen, (Seen){.is_relative = is_relative});
    Seen *seen = &watch->seen.items[number];
    if (use == USE_COUNT) {
        seen->is_own = true;
        seen->was_used[USE_LOOKED_FOR] = false;
    } else if (!seen->is_own && !seen->was_used[use]) {
        seen->was_used[use] = true;
        seen->states[use] = state_of(path, use);
        watch->has_missed |=
            strchr(path, '\n') || (use == USE_READ && is_stream(path) && !is_folder(path));
    }
}

static Use use_in(const Call *call, const uint64_t *arguments, const char *path) {
    static const Use uses[] = {[CALL_READS] = USE_READ,
                               [CALL_LOOKS] = USE_LOOKED_FOR,
                               [CALL_LISTS] = USE_LISTED,
                               [CALL_MAKES] = USE_COUNT};
    if (call->kind != CALL_OPENS)
        return uses[call->kind];
    uint64_t flags = arguments[call->path + 1];
    bool is_made = (flags & O_TRUNC) || ((flags & O_CREAT) && !path_exists(path));
    return is_made ? USE_COUNT : (flags & O_ACCMODE) == O_WRONLY ? USE_LOOKED_FOR : USE_READ;
}

static void note_call(Watch *watch, pid_t process, const Call *call, const uint64_t *arguments) {
    char name[PATH_MAX] = "";
    if (call->path != NONE && (!read_string(process, arguments[call->path], name) || !*name)) {
        watch->has_missed |= !*name && errno == EPERM;
        return;
    }
    char *folder =
        *name == '/'
            ? copy_string("")
            : folder_of(process, call->folder == NONE ? AT_FDCWD : (int)arguments[call->folder]);
    if (!folder)
        return;
    char *path = format_string("%s%s%s", folder, *folder && *name ? "/" : "",
                               name + (starts_with(name, "./") ? 2 : 0));
    Use use = use_in(call, arguments, path);
    // Making a folder that is there changes nothing in it.
    // nvcc lists the temporary folder, which is never the same twice.
    bool is_idle = use == USE_LISTED ? watch->temporary && strcmp(path, watch->temporary) == 0 &&
                                           strcmp(path, watch->folder) != 0
                                     : use == USE_COUNT && is_folder(path);
    if (!is_idle)
        note(watch, path, use, *name && strcmp(folder, watch->folder) == 0);
    free(path);
    free(folder);
}

static void note_stop(Watch *watch, pid_t process) {
    struct __ptrace_syscall_info info;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, process, sizeof info, &info) <= 0) {
        watch->has_missed |= errno != ESRCH;
        return;
    }
    watch->has_missed |= info.arch != OWN_ARCH || info.op != PTRACE_SYSCALL_INFO_SECCOMP;
    for (const Call *call = calls; call < calls + COUNT_OF(calls) && !watch->has_missed; call++) {
        if (call->number == info.seccomp.nr && call->kind == CALL_HIDES)
            watch->has_missed = true;
        else if (call->number == info.seccomp.nr)
            note_call(watch, process, call, info.seccomp.args);
    }
}

// Returns the status that waitpid gives. A script's interpreter is opened by no call.
static int follow(Watch *watch, pid_t first) {
    for (;;) {
        int status = 0;
        pid_t process = waitpid(-1, &status, __WALL);
        if (process == first && !WIFSTOPPED(status))
            return status;
        if (process < 0 || !WIFSTOPPED(status))
            continue;
        int event = status >> 16;
        char *program = event == PTRACE_EVENT_EXEC ? link_of(process, "exe") : NULL;
        if (program)
            note(watch, program, USE_READ, false);
        if (event == PTRACE_EVENT_SECCOMP)
            note_stop(watch, process);
        free(program);
        ptrace(PTRACE_CONT, process, NULL, (long)(event ? 0 : WSTOPSIG(status)));
    }
}

static void write_list(const Watch *watch, const char *path) {
    Text list = {0};
    Error ignored = {0};
    for (size_t i = 0; i < watch->seen.count; i++) {
        const Seen *seen = &watch->seen.items[i];
        for (Use use = 0; use < USE_COUNT; use++) {
            if (seen->was_used[use] && !(use == USE_LOOKED_FOR && seen->was_used[USE_READ]))
                text_add(&list, "%s %016" PRIx64 " %s\n", use_name(use), seen->states[use],
                         watch->paths.names.items[i] +
                             (seen->is_relative ? strlen(watch->folder) + 1 : 0));
        }
    }
    if (list.count && !watch->has_missed)
        publish_text(list.items, path, &ignored);
    error_free(&ignored);
    text_free(&list);
}

void watch_reads(const char *path) {
    int ends[2];
    bool is_followed = false;
    fflush(NULL);
    signal(SIGCHLD, SIG_DFL);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    pid_t process = fork();
    if (process <= 0) {
        close(ends[1]);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (read(ends[0], &is_followed, sizeof is_followed) > 0 && is_followed)
            install_filter();
        close(ends[0]);
        return;
    }
    long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                   PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
    is_followed = ptrace(PTRACE_SEIZE, process, NULL, options) == 0;
    const char *temporary = getenv("TMPDIR");
    Watch watch = {require_memory(realpath(".", NULL)), tool_cache_folder(),
                   realpath(temporary && *temporary ? temporary : P_tmpdir, NULL),
                   .has_missed = write(ends[1], &is_followed, sizeof is_followed) <= 0};
    close(ends[1]);
    // The run looks for the list, as it does for each of its outputs.
    char *own = *path == '/' ? copy_string(path) : format_string("%s/%s", watch.folder, path);
    note(&watch, own, USE_COUNT, false);
    free(own);
    forward_signals(process);
    int status = follow(&watch, process);
    if (status == 0)
        write_list(&watch, path);
    _exit(WIFSIGNALED(status) ? STATUS_OF_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status));
}
