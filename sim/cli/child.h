// Starting a program with the stand-in libraries in place of the vendor's.
#pragma once

#include "sim/channel/receiver.h"
#include "sim/cli/activity.h"
#include "sim/cli/program.h"

#include <signal.h>

// How a program ended. Other processes fill this in, so it lies in shared memory.
typedef struct {
    int status;      // as waitpid gives it
    int start_errno; // or 0 if the program was started
} Outcome;

// A running program, with all the processes that it starts. Between child_start and child_close,
// signals for lanesim go to the program, and lanesim lives on to report.
typedef struct {
    const char *name;
    pid_t supervisor; // or 0 once it has ended
    Outcome *outcome;
    Receiver receiver;
    sigset_t blocked_before;
    ActivityLine activity;
} Child;

// `words` are the program's arguments, from its name on. Close the child even if this fails.
bool child_start(Child *child, const HostProgram *program, const char *const *words, size_t count,
                 const Settings *settings, const Config *config, Error *error);

// Waits for the next message. Returns NULL when every process has ended and no message is left.
ChannelMessage *child_receive(Child *child, Error *error);

void child_close(Child *child);
