// One run of `lanesim exec`, whose outcome is kept in a file and used again while nothing changes.
#pragma once

#include "tests/validate/request.h"
#include "tests/validate/words.h"

#include <jansson.h>

typedef struct {
    const char *binary; // absolute
    const char *folder; // where it runs, or NULL for here
    Words options, arguments;
} Job;

typedef struct {
    json_t *record;        // owns what the pointers point to
    const char *output;    // the program's
    const char *complaint; // empty after a success
    json_t *kernels;       // each has mangled, time_ns, cycles, registers, counters and sampled
    bool timed_out, overran, reused;
    double cpu_seconds;
} Outcome;

typedef struct {
    size_t runs, reused;
    double cpu_seconds; // of the runs that were reused too
} Effort;

// Starts the options with the GPU, its clock unless that is empty, and each KEY=VALUE of `board`
// and then of SET.
Job job_for(const Request *request, const char *gpu, const char *clock, const char *board);
void job_free(Job *job);

Outcome job_run(const Request *request, const Job *job);
void outcome_free(Outcome *outcome);

void effort_add(Effort *effort, const Outcome *outcome);
void effort_print(const Effort *effort);
