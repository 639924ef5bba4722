// The insides of a system, for the files of sim/system.
#pragma once

#include "sim/base/name_table.h"
#include "sim/chip/chip.h"
#include "sim/system/estimator.h"
#include "sim/system/sampling/repeats.h"
#include "sim/system/sampling/skipped.h"
#include "sim/system/system.h"

typedef struct Run Run;

typedef enum {
    JOB_WAITING, // for other jobs
    JOB_READY,   // for its time to come, or for an engine or the chip
    JOB_ACTIVE,
    JOB_ENDING, // its own work is over, but not its children's or that of the launches before it
    JOB_DONE,
} JobState;

typedef enum { STARTS_AT_END, STARTS_AT_TRIGGER, ENDS_AFTER_END } Following;

typedef struct {
    Job *job;
    Following how;
} Follower;

// A command that has been submitted. The order of queues, events, graphs and nested launches all
// become edges between jobs: each lists those that follow it, and counts those that it follows.
// The system holds a reference until the job is done.
struct Job {
    Command command;
    Queue *queue;
    uint64_t number; // among the commands of the trace that is being saved
    JobState state;
    unsigned references;
    Picoseconds ready; // the soonest that it can begin, as far as is known
    Picoseconds begin, end;
    Picoseconds trigger; // when it let dependent launches start; NEVER until then
    unsigned starts_left, priors_left, children_left; // of what it waits for
    Picoseconds priors_end;
    bool calls_again;
    bool goes_first; // among the jobs that are ready at one time
    Job *parent;
    ARRAY(Follower) followers;
    Job *older, *newer; // among its queue's that are not done
    Job *next_in_line;  // for an engine or the chip

    uint64_t trace_position;
    Causality causality;
    ARRAY(Dependency) causes; // until it starts, if there is a checker

    uint64_t prefetched_bytes; // once a prefetch has begun

    // Of a launch.
    Run *run;
    Job *next_to_report;
    KernelResult *result; // while it waits for earlier launches to be reported
};

// A stream. The order of its commands is in their jobs, so it keeps only the last of them.
struct Queue {
    QueueSpec spec;
    Job *last; // that later commands follow; or NULL
    Job *oldest, *newest;
    size_t depth; // how many jobs are not done
    bool is_removed;
};

typedef struct {
    Job *first, *last;
} JobLine;

typedef enum { ENGINE_TO_DEVICE, ENGINE_TO_HOST, ENGINE_ON_DEVICE } EngineKind;

// A copy engine does one transfer at a time. While no kernel runs, the end is known in advance.
// Beside kernels, the chip's engine does the rest, and tells the end when it gets there.
typedef struct {
    JobLine line;
    Job *job;
    Picoseconds moving_from; // when its latency is over
    Picoseconds end;         // of that job, or of the last; NEVER while the chip has it
    uint64_t bandwidth;
} Engine;

struct System {
    const Config *config;
    SystemOptions options;
    SystemClient client;
    Error failure;
    Picoseconds host;
    Picoseconds unrecorded_time; // of the host, that the trace has not been told of
    Picoseconds now;             // of what it did last
    uint64_t commands;
    ARRAY(Queue *) queues;
    Queue *default_queue;
    size_t jobs_left;
    ARRAY(Job *) agenda;  // a heap of the jobs that are ready, soonest first
    ARRAY(Job *) polling; // calls
    Engine engines[COPY_ENGINES];
    ARRAY(Command) late_writes; // that the caches have not been told of

    JobLine launches; // that wait for the chip
    ARRAY(Run *) runs;
    Picoseconds chip_free; // when its last launch ended
    Job *first_to_report, *last_to_report;
    size_t results_held;

    // The chip's clock stops while it is idle. These two are the same moment.
    Chip chip;
    Cycle origin_cycle;
    Picoseconds origin_time;
    Cycle chip_resumes;
    Tick next_look; // of the governor, or NEVER
    uint64_t windows;

    ThreadPool *threads; // for launches that are not timed
    Checker *checker;
    Estimator estimator;
    Repeats repeats;
    SkippedData skipped;
    NameTable endless;    // kernels whose preview did not end
    uint64_t events_left; // for the timeline
};

// Only the cycle model at full length can tell what kernels do to one another.
static inline bool serialises(const System *system) {
    const SystemOptions *options = &system->options;
    return options->serialises ||
           (options->mode != MODE_FUNCTIONAL &&
            (options->mode != MODE_CYCLE || options->samples || options->flush_caches));
}

// Whether a timed kernel can tell what was left in them.
static inline bool keeps_caches(const System *system) {
    return system->options.mode != MODE_FUNCTIONAL && !system->options.flush_caches;
}

// clock.c
Picoseconds picoseconds_of(Cycle cycles, double hertz);
Picoseconds time_of_tick(const System *system, Tick tick);
Tick tick_of_time(const System *system, Picoseconds time);

// jobs.c
void job_follow(Job *job, Job *earlier, Relation relation);
void job_enter(System *system, Job *job);
void agenda_add(System *system, Job *job);
// The job that is ready soonest, or NULL.
Job *agenda_first(const System *system);
Job *agenda_take(System *system);
void job_trigger(System *system, Job *job, Picoseconds time);
void job_finish(System *system, Job *job, Picoseconds end);
// After a failure.
void jobs_drop(System *system);
void line_add(JobLine *line, Job *job); // by priority
Job *line_take(JobLine *line);

// transfers.c
void transfer_start(System *system, Job *job);
// The engine whose transfer is known to end soonest, or NULL.
Engine *engine_due(System *system);
void engine_finish(System *system, Engine *engine);
// Gives transfers to the chip, or takes them back, as it has grids or not.
void engines_review(System *system);
void apply_late_writes(System *system);

// paging.c
void pages_start(System *system, Job *job);
void pages_of_skipped_launch(System *system);
// Whether the GPU lacks any of the launch's pages.
bool would_fault(const System *system, const Preview *preview);
// Leaves its pages and translations as if it had run, and returns what that moved.
Migration pages_of_preview(System *system, const Preview *preview);
// Before a launch is sampled.
void crowd_tlb(System *system, const Preview *preview);

// checks.c
void check_follow(const System *system, Job *job, Job *earlier, Relation relation);
void forget_causes(Job *job);
// These two need a checker. The first returns false if it has failed the system.
bool check_start(System *system, Job *job);
void check_end(const System *system, Job *job);

// results.c
void results_expect(System *system, Job *job);
void results_deliver(System *system, Job *job, const KernelResult *result);
// Delivers those that are held, and expects no more.
void results_flush(System *system);

// deadlock.c
SpinVerdict judge_spin(void *context, Spin spin);
uint64_t count_starved_warps(void *context);
// Adds a line for each job that others wait for, if there are such.
void describe_waits(const System *system, Text *text);

// system.c
// Takes over the error, and drops all work.
void system_fail(System *system, Error *error);
