// A process between `lanesim exec` and the program, which treats the program and all its
// descendants as one job. They stay in lanesim's process group, so the terminal works as usual.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Call this in a new child of `parent`, with every signal blocked. It forks, and returns only in
// the process that is to become the program; or returns false if there can be none.
//
// The supervisor sends each signal that its parent forwards to every descendant, and exits when the
// last has ended, having stored the program's wait status in `*status`. If its parent is killed, it
// kills them all and removes `folder`.
bool start_supervisor(pid_t parent, const char *folder, int *status);
