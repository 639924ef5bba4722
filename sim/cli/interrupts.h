// Ctrl-C and SIGTERM, which must not lose the kernels that have finished.
#pragma once

#include "sim/cli/reports.h"

#include <signal.h>

enum { STATUS_OF_SIGNAL = 128 }; // plus its number, as in the shell

typedef struct {
    Reports *reports;
    pthread_t thread;
    sigset_t awaited, blocked_before;
    bool is_watching;
} Watcher;

// Until it is stopped, an interrupt finishes the reports as they stand and then ends this process.
void watcher_start(Watcher *watcher, Reports *reports);
// Interrupts then wait, so that the reports can be finished, until it is released.
void watcher_stop(Watcher *watcher);
void watcher_release(const Watcher *watcher);

// Until forwarding stops, these signals go to that process, and this one lives on. While the
// process is 0 they are dropped.
sigset_t forwarded_signals(void);
void forward_signals(pid_t process);
void change_addressee(pid_t process);
void stop_forwarding(void);

bool is_interrupt(int signal_number);
