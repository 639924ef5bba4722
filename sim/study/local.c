// Running a pass on this machine.
#include "sim/study/pass.h"

#include "sim/cli/interrupts.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    pid_t process;
    Task *task;
} Running;

static bool redirect(int descriptor, const char *path, int flags) {
    int file = open(path, flags | O_CLOEXEC, 0666);
    return file >= 0 && dup2(file, descriptor) >= 0;
}

// A sweep that is killed takes its runs with it.
static _Noreturn void become_task(const Pass *pass, const Task *task, pid_t sweep) {
    Notes words = task_command(pass, task);
    ARRAY_PUSH(&words, NULL);
#ifdef __SANITIZE_ADDRESS__
    // The leak checker needs ptrace, which a program's run uses itself.
    setenv("LSAN_OPTIONS", "detect_leaks=0", task->workload->is_program);
#endif
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == sweep && redirect(STDIN_FILENO, "/dev/null", O_RDONLY) &&
        redirect(STDOUT_FILENO, "/dev/null", O_WRONLY) &&
        redirect(STDERR_FILENO, task_file(pass, task, "logs", ".log"),
                 O_WRONLY | O_CREAT | O_TRUNC) &&
        chdir(pass->workplace) == 0)
        execv(words.items[0], words.items);
    fprintf(stderr, "lanesim: error: cannot start a run: %s\n", strerror(errno));
    _exit(ERROR_INPUT);
}

static void end_task(Pass *pass, Task *task, int status) {
    char *draft = task_file(pass, task, "logs", ".json");
    char *result = task_file(pass, task, "results", ".json");
    char *log_path = task_file(pass, task, "logs", ".log");
    FILE *log = status ? fopen(log_path, "ae") : NULL;
    if (log) {
        fprintf(log, STATUS_LINE "%d\n",
                WIFSIGNALED(status) ? STATUS_OF_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status));
        fclose(log);
    }
    if (!status && rename(draft, result) == 0)
        task_collect(pass, task);
    if (is_missing(task))
        task_read_failure(pass, task, "its result could not be written");
    free(draft);
    free(result);
    free(log_path);
}

void run_locally(Pass *pass, uint64_t jobs, Error *error) {
    ARRAY(Running) running = {0};
    pid_t sweep = getpid();
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    for (size_t next = 0; running.count || (next < pass->tasks.count && !failed(error));) {
        if (next < pass->tasks.count && running.count < jobs && !failed(error)) {
            Task *task = &pass->tasks.items[next++];
            if (is_missing(task))
                task_prepare(pass, task, error);
            pid_t process = is_missing(task) && !failed(error) ? fork() : -1;
            if (process == 0)
                become_task(pass, task, sweep);
            if (process > 0)
                ARRAY_PUSH(&running, (Running){process, task});
            else if (is_missing(task))
                error_set(error, NOWHERE, "cannot start a run: %s", strerror(errno));
            continue;
        }
        int status = 0;
        pid_t ended = wait(&status);
        for (size_t i = 0; i < running.count; i++) {
            if (running.items[i].process != ended)
                continue;
            end_task(pass, running.items[i].task, status);
            running.items[i] = running.items[--running.count];
            pass_report_progress(pass, pass->finished + 1);
        }
    }
    free(running.items);
}
