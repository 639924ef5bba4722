#include "sim/cli/interrupts.h"

#include "sim/base/thread_pool.h"
#include "sim/cli/commands.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const int interrupts[] = {SIGINT, SIGTERM};
static const int forwarded[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

// Tells the watcher that it is no longer needed. Anyone else's is ignored, as it would have been.
#define DISMISSAL SIGURG

static volatile sig_atomic_t addressee;
static struct sigaction before_forwarding[COUNT_OF(forwarded)];

bool is_interrupt(int signal_number) {
    return signal_number == SIGINT || signal_number == SIGTERM;
}

// A shell starts its background jobs that way.
static bool is_ignored(int signal_number) {
    struct sigaction action;
    return sigaction(signal_number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void *watch(void *argument) {
    Watcher *watcher = argument;
    siginfo_t caught = {0};
    while (sigwaitinfo(&watcher->awaited, &caught) < 0 || caught.si_signo == DISMISSAL) {
        if (caught.si_signo == DISMISSAL && caught.si_pid == getpid())
            return NULL;
    }
    // The simulation runs on until the process ends, but has nothing more to say.
    pthread_mutex_lock(&watcher->reports->lock);
    flockfile(stderr);
    Error error = {0};
    error_set(&error, NOWHERE, "the run was ended by signal %d (%s)", caught.si_signo,
              strsignal(caught.si_signo));
    watcher->reports->interrupted = true;
    reports_finish(watcher->reports, &error);
    fflush(stdout);
    print_error(&error);
    // A script that runs us in a loop stops only if we die of the signal.
    pthread_sigmask(SIG_UNBLOCK, &watcher->awaited, NULL);
    raise(caught.si_signo);
    _exit(STATUS_OF_SIGNAL + caught.si_signo);
}

void watcher_start(Watcher *watcher, Reports *reports) {
    *watcher = (Watcher){.reports = reports};
    sigemptyset(&watcher->awaited);
    sigaddset(&watcher->awaited, DISMISSAL);
    for (size_t i = 0; i < COUNT_OF(interrupts); i++) {
        if (!is_ignored(interrupts[i]))
            sigaddset(&watcher->awaited, interrupts[i]);
    }
    pthread_sigmask(SIG_BLOCK, &watcher->awaited, &watcher->blocked_before);
    watcher->is_watching = start_quiet_thread(&watcher->thread, watch, watcher);
    if (!watcher->is_watching)
        pthread_sigmask(SIG_SETMASK, &watcher->blocked_before, NULL);
}

void watcher_stop(Watcher *watcher) {
    if (!watcher->is_watching)
        return;
    pthread_kill(watcher->thread, DISMISSAL);
    pthread_join(watcher->thread, NULL);
}

void watcher_release(const Watcher *watcher) {
    pthread_sigmask(SIG_SETMASK, &watcher->blocked_before, NULL);
}

sigset_t forwarded_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(forwarded); i++)
        sigaddset(&set, forwarded[i]);
    return set;
}

// What the terminal's keys send has reached the other process already. A hang-up may not have.
static void forward(int signal_number, siginfo_t *caught, void *context) {
    (void)context;
    int cause = errno;
    if (addressee && (caught->si_code != SI_KERNEL || signal_number == SIGHUP))
        kill(addressee, signal_number);
    errno = cause;
}

void forward_signals(pid_t process) {
    addressee = process;
    struct sigaction action = {.sa_sigaction = forward, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(forwarded); i++)
        sigaction(forwarded[i], &action, &before_forwarding[i]);
}

void change_addressee(pid_t process) {
    addressee = process;
}

void stop_forwarding(void) {
    for (size_t i = 0; i < COUNT_OF(forwarded); i++)
        sigaction(forwarded[i], &before_forwarding[i], NULL);
}
