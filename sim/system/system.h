// A GPU with its queues: the one way that commands are run, whoever gives them.
//
// Its client submits commands at the host's time, and steps the system when the host has to know
// what has happened. Nothing runs in between, so the system is usually behind the host.
#pragma once

#include "sim/base/progress.h"
#include "sim/check/checker.h"
#include "sim/config/config.h"
#include "sim/source/command.h"
#include "sim/source/source.h"
#include "sim/stats/finding.h"
#include "sim/stats/mode.h"
#include "sim/stats/result.h"
#include "sim/trace/lst/writer.h"

typedef struct System System;
typedef struct Queue Queue;

typedef uint64_t Picoseconds;

typedef struct {
    Cycle max_cycles;    // for each kernel; 0 for no bound
    Tick longest_window; // 0 for as long as is safe. Results do not depend on it; tests show so.
    Mode mode;
    unsigned threads;     // of the host, at most; results do not depend on it
    bool eager_threads;   // uses them even where that is slower, for tests
    bool flush_caches;    // before each timed launch
    bool serialises;      // runs one kernel at a time, with no copy contending, in any mode
    bool samples;         // times only as much of a launch as it must
    bool skips_unsampled; // and does not execute the rest
    bool checks;          // looks for races and other mistakes in the launches that are reported
    uint64_t check_bytes; // that its shadow memory may take; 0 for half of the host's memory
    Observing observing;
} SystemOptions;

// What the system asks of its client. Only `open` is required. Each may submit commands.
typedef struct {
    void *context;
    // The launch's cluster must fit the GPU and, if it is timed, its instructions must all have a
    // unit. The source reports its failures in `error`.
    Source *(*open)(void *context, Job *job, Error *error);
    // May return a filter to put round a timed launch.
    Source *(*watch)(void *context, Source *source);
    // Just before the source is closed. `error` is the launch's own.
    void (*closing)(void *context, Job *job, Source *source, const Error *error);
    // Tells system_mark_skipped of all that a launch may write, without running it.
    void (*mark_outputs)(void *context, const Command *command);
    // Moves the bytes of a copy or a fill, as it ends.
    void (*move_bytes)(void *context, const Command *command);
    // For timed launches, in the order that they were submitted. Nothing in it outlasts the call.
    void (*on_result)(void *context, const KernelResult *result);
    void (*on_transfer)(void *context, const Transfer *transfer);
    // Comes before the result of the launch that showed it. A mistake may come many times, with
    // counts that add up; see findings_add.
    void (*on_finding)(void *context, const Finding *finding);
    // For the checker.
    Buffer (*find_buffer)(void *context, uint64_t address);
    bool omits_waits; // of the host, as a capture does, so its commands are taken to be in order
    // Whether the host may yet submit a command, or write to memory that a spinning kernel reads.
    bool (*host_may_act)(void *context, bool by_writing);
    Progress progress; // is told how many recorded instructions the running launches have issued
    LstWriter *trace;  // saves every command
} SystemClient;

// `config` must outlive the system. Freeing it drops whatever has not been done.
System *system_create(const Config *config, SystemOptions options, SystemClient client);
void system_free(System *system);
// For a process that is about to end without that: lets plug-ins write what they have gathered.
// The system then fails.
void system_shut_down(System *system);

Queue *system_add_queue(System *system, QueueSpec spec);
// Its commands still run.
void system_remove_queue(System *system, Queue *queue);

typedef struct {
    Job *job;
    Relation relation;
} Dependency;

// Takes over the command, and charges the host for handing it over. Nothing runs yet. The caller
// must release the job, which it may do at once.
Job *system_submit(System *system, Queue *queue, Command command, const Dependency *after,
                   size_t count);
// A queue holds a bounded number of commands. If it is full, this is the job that the host must
// wait for before it goes on; else NULL. The caller must release it.
Job *system_backlog(const Queue *queue);
// Ends a call that was held.
void system_resume(System *system, Job *job);

// The bytes should have been written by a launch that was skipped.
void system_mark_skipped(System *system, uint64_t address, uint64_t bytes);

Checker *system_checker(const System *system); // NULL unless it checks
const Causality *job_causality(const Job *job);

Job *job_retain(Job *job);
void job_release(Job *job); // takes NULL
const Command *job_command(const Job *job);
Queue *job_queue(const Job *job); // until it is done
const QueueSpec *queue_spec(const Queue *queue);
// Every job is done once the system has failed.
bool job_is_done(const Job *job);
Picoseconds job_end(const Job *job);

typedef enum {
    STEP_TAKEN,
    STEP_SLICED, // a launch that takes no time has run for a while, and has not ended
    STEP_IDLE,   // nothing more can happen by then
} SystemStep;

// Does the next thing that is due at or before `until`, which may be NEVER. It takes little time.
SystemStep system_step(System *system, Picoseconds until);

// Whether all that a mark in the queue would follow had ended by the host's time.
bool system_queue_is_idle(const System *system, const Queue *queue);
bool system_is_idle(const System *system);
// Whether a call is waiting for memory to change.
bool system_polls_memory(const System *system);

Picoseconds system_host_time(const System *system);
void system_pass_host_time(System *system, Picoseconds length);
// The host has waited for a job that is done. It goes on at once if that ended in its past, and
// otherwise host.wake_time after it.
void system_host_waited(System *system, const Job *job);

// Steps until the job is done, for a host that does nothing else. False if the system fails.
bool system_wait(System *system, const Job *job);

// Fails, saying who waits for what. For a client that waits while the system is idle.
void system_fail_deadlocked(System *system);
// After a failure nothing more is run.
const Error *system_failure(const System *system);
