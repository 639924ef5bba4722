#include "sim/cli/supervisor.h"

#include "sim/base/files.h"
#include "sim/cli/commands.h"
#include "sim/cli/interrupts.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// Helpers that a program leaves behind usually end well within this time.
enum { QUIET_SECONDS = 2 };

typedef struct {
    pid_t id, parent;
    char name[16];
} Process;

typedef ARRAY(Process) Processes;

typedef struct {
    pid_t parent, program;
    int status;
    bool program_has_ended, has_said_so;
} ProcessGroup;

// The line is "ID (NAME) STATE PARENT ...", and the name may itself have brackets.
static bool read_process(const char *id, Process *process) {
    char line[256] = "";
    char *path = format_string("/proc/%s/stat", id);
    FILE *file = *id >= '1' && *id <= '9' ? fopen(path, "re") : NULL;
    free(path);
    if (!file)
        return false;
    size_t length = fread(line, 1, sizeof line - 1, file);
    fclose(file);
    const char *open = strchr(line, '(');
    const char *close = strrchr(line, ')');
    if (!open || !close || close + strlen(") S ") >= line + length)
        return false;
    process->id = (pid_t)strtol(line, NULL, 10);
    process->parent = (pid_t)strtol(close + strlen(") S "), NULL, 10);
    snprintf(process->name, sizeof process->name, "%.*s", (int)(close - open - 1), open + 1);
    return true;
}

// Parents come before their children.
static Processes list_descendants(void) {
    Processes all = {0};
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
        Process process;
        if (read_process(entry->d_name, &process))
            ARRAY_PUSH(&all, process);
    }
    if (folder)
        closedir(folder);
    Processes found = {0};
    for (size_t i = 0; i <= found.count; i++) {
        pid_t parent = i ? found.items[i - 1].id : getpid();
        ARRAY_FOR_EACH(const Process, process, &all) {
            if (process->parent == parent)
                ARRAY_PUSH(&found, *process);
        }
    }
    free(all.items);
    return found;
}

static void signal_descendants(int signal_number) {
    Processes descendants = list_descendants();
    ARRAY_FOR_EACH(const Process, process, &descendants)
        kill(process->id, signal_number);
    free(descendants.items);
}

// One may fork while the others are being killed.
static void kill_descendants(void) {
    do
        signal_descendants(SIGKILL);
    while (wait(NULL) > 0);
}

static void say_who_is_left(void) {
    Processes left = list_descendants();
    if (left.count)
        print_note(format_string("the program has ended, and lanesim is waiting for what it left "
                                 "running, such as process %d (%s); Ctrl-C kills that",
                                 (int)left.items[0].id, left.items[0].name));
    free(left.items);
}

// Returns false once no process is left.
static bool reap(ProcessGroup *job) {
    int status = 0;
    pid_t process = 0;
    while ((process = waitpid(-1, &status, WNOHANG)) > 0) {
        if (process == job->program) {
            job->status = status;
            job->program_has_ended = true;
        }
    }
    return process == 0;
}

// A signal for the whole process group, such as the terminal's, has reached the program already.
static void handle_signal(ProcessGroup *job, const siginfo_t *caught) {
    bool is_forwarded = caught->si_pid == job->parent;
    if (is_interrupt(caught->si_signo) && job->program_has_ended && job->status == 0)
        job->status = W_EXITCODE(0, caught->si_signo);
    if (is_interrupt(caught->si_signo) && job->has_said_so)
        kill_descendants();
    else if (is_forwarded)
        signal_descendants(caught->si_signo);
}

static void supervise(ProcessGroup *job, const char *folder) {
    sigset_t awaited = forwarded_signals();
    sigaddset(&awaited, SIGCHLD);
    while (getppid() == job->parent && reap(job)) {
        bool is_timed = job->program_has_ended && !job->has_said_so;
        siginfo_t caught;
        int signal_number =
            sigtimedwait(&awaited, &caught, is_timed ? &(struct timespec){QUIET_SECONDS, 0} : NULL);
        if (signal_number < 0 && errno == EAGAIN) {
            say_who_is_left();
            job->has_said_so = true;
        } else if (signal_number > 0 && signal_number != SIGCHLD) {
            handle_signal(job, &caught);
        }
    }
    if (getppid() != job->parent) {
        kill_descendants();
        remove_folder(folder);
    }
}

bool start_supervisor(pid_t parent, const char *folder, int *status) {
    // Orphans then become our children, and the parent's death wakes us as a child's does.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGCHLD);
    ProcessGroup job = {.parent = parent, .program = fork()};
    if (job.program <= 0)
        return job.program == 0;
    supervise(&job, folder);
    *status = job.status;
    _exit(0);
}
