// The channel between `lanesim exec` and the stand-in library, as a process of the program sees it.
// It is a private folder that the environment names. Settings come down in a file, and results go
// up through shared memory, so they outlive a crash and need no file descriptor.
//
// Any thread may call these functions, and so may a forked child.
#pragma once

#include "sim/config/config.h"
#include "sim/system/selection.h"
#include "sim/system/system.h"

#include <stdio.h>

// The options of `lanesim exec` that act inside the program. Both ends are the same build, so
// this struct, KernelResult, Transfer and Party travel as their bytes. A new field needs more only
// if it is a pointer; see encoding.c.
typedef struct {
    SystemOptions system;
    bool skip_untimed; // as in ReplayOptions
    bool allows_overruns, sums_on_host;
    bool saves_trace;
    unsigned jit; // a JitMode
    SelectionRules rules;
} Settings;

// One process's connection. It lasts until the process ends.
typedef struct ResultChannel ResultChannel;

// Returns NULL if the process is not running under `lanesim exec`. The strings in the settings and
// the configuration are newly allocated.
ResultChannel *channel_open(Settings *settings, Config *config, Error *error);

// Each of these waits if `lanesim exec` has fallen far behind.
void channel_send_kernel(ResultChannel *channel, const KernelResult *result);
void channel_send_transfer(ResultChannel *channel, const Transfer *transfer);
void channel_send_finding(ResultChannel *channel, const Finding *finding);
// The first failure decides the run's message and exit status.
void channel_send_failure(ResultChannel *channel, const Error *error);
// `lanesim exec` prints each distinct notice once, however many processes send it.
void channel_send_notice(ResultChannel *channel, const char *format, ...) PRINTF_LIKE(2);

// Says what slow work the process is doing, for `lanesim exec` to show if it goes on for long.
void channel_begin_activity(ResultChannel *channel, const char *format, ...) PRINTF_LIKE(2);
void channel_end_activity(ResultChannel *channel);

// Says whether this process has accepted work whose results it has not sent yet. If it ends in that
// state, the run fails. Calls of this function must not overlap.
void channel_set_pending(ResultChannel *channel, bool is_pending);

// Returns a stream to append the trace to, if the settings ask for one. Only one process of a run
// can have it, and what a forked child writes to it is refused. Once it is open, the run fails
// unless the trace is completed.
FILE *channel_open_trace(ResultChannel *channel, Error *error);
// Flushes that stream, and says that the trace is complete.
void channel_send_trace_saved(ResultChannel *channel);
