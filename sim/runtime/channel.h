// What passes between `lanesim exec` and the stand-in library inside the program. Settings go down
// in a file. Results come up a pipe as each kernel ends, so they outlive a program that crashes.
// Both ends are the same build on the same host, so plain structs go as they are.
#pragma once

#include "sim/base/bytes.h"
#include "sim/config/config.h"
#include "sim/gpu/selection.h"
#include "sim/stats/mode.h"
#include "sim/stats/result.h"

#include <stdio.h>

// Holds the number of the file descriptor that has the settings.
#define SETTINGS_VARIABLE "LANESIM_SETTINGS"

enum { NO_FILE = -1 };

typedef struct {
    Mode mode;
    bool flush_caches, skip_untimed; // as in ReplayOptions
    bool allows_overruns, sums_on_host;
    bool samples;
    unsigned threads;
    Cycle max_cycles;
    Observing observing;
    SelectionRules rules;
    int results_file, trace_file; // descriptors that the program inherits
} Settings;

bool settings_write(int file, const Settings *settings, const Config *config, Error *error);

// From the file that the environment names. The kernel pattern is newly allocated.
bool settings_read(Settings *settings, Config *config, Error *error);

typedef enum {
    NEWS_KERNEL,
    NEWS_TRANSFER,
    NEWS_FAILURE,
    NEWS_TRACE_SAVED, // the trace file is complete
    NEWS_KIND_COUNT
} NewsKind;

typedef struct {
    NewsKind kind;
    KernelResult kernel; // its strings, notes and detail are those below
    Detail detail;
    Transfer transfer;
    Notes notes, strings;
    Error failure;
} News;

void send_kernel(int file, const KernelResult *result);
void send_transfer(int file, Transfer transfer);
void send_failure(int file, const Error *error);
void send_trace_saved(int file);

// NULL when every sender has gone; and for damage, which sets `error`.
News *news_receive(FILE *pipe, Error *error);
void news_free(News *news);
