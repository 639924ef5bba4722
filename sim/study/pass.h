// One pass over some of a sweep's points, in one mode. Each run is `lanesim run` or `exec` in a
// process of its own. It writes in DIR/logs, and its result moves to DIR/results if it succeeds.
#pragma once

#include "sim/base/name_table.h"
#include "sim/cli/progress_bar.h"
#include "sim/cli/reads/reads.h"
#include "sim/report/chart/charts.h"
#include "sim/study/study.h"

#include <jansson.h>

typedef struct {
    uint32_t name, limiter; // among the pass's words
    double nanoseconds;
} KernelTime;

// Points that come to the same configuration share their tasks.
typedef struct {
    const StudyPoint *point;
    const Workload *workload;
    uint64_t seed;
    const char *name;          // its hash
    bool is_done, was_started; // the latter by this command
    char *failure;             // or NULL
    ErrorKind failure_kind;
    ARRAY(KernelTime) kernels;
    double nanoseconds;
    double joules;       // NaN if its GPU has no model of energy
    const char *limiter; // of its longest kernel
    Notes notices;
} Task;

typedef struct {
    const Study *study;
    Mode mode;
    char *lanesim, *workplace; // the program, and the folder that it runs in
    NameTable names, limiters, words;
    StateCache states;
    Notes changes; // why results that are there are not used again
    ARRAY(Task) tasks;
    Task **task_of; // by seed, point and then workload; NULL where the point is left out

    size_t to_run, finished;
    ProgressBar bar;
    Progress progress;
} Pass;

// pass.c. `chosen` has a flag for each point, or is NULL for all. Free the pass even on failure.
bool pass_plan(Pass *pass, const Study *study, Mode mode, const bool *chosen, Error *error);
void pass_free(Pass *pass);
// Counts the tasks that are to run, and starts the progress.
void pass_begin(Pass *pass);
void pass_report_progress(Pass *pass, size_t finished);
// Reads the result, if there is a whole one. The caller releases it.
json_t *task_result(const Pass *pass, const Task *task);
// Whether it has a result that was made from what has since changed.
bool is_stale(Pass *pass, const Task *task);
// Before it is started: removes what an earlier run left, and records the environment.
void task_prepare(const Pass *pass, Task *task, Error *error);
// Those of a result, or of one of its kernels.
void add_notices(Notes *notices, const json_t *object);
void task_collect(Pass *pass, Task *task);
// For a task that has run and left no result.
void task_read_failure(const Pass *pass, Task *task, const char *otherwise);
Notes task_command(const Pass *pass, const Task *task);
// DIR/`folder`/HASH`ending`; newly allocated.
char *task_file(const Pass *pass, const Task *task, const char *folder, const char *ending);

#define STATUS_LINE "lanesim: error: the run ended with status "

static inline bool is_missing(const Task *task) {
    return !task->is_done && !task->failure;
}

// Which of the study's seeds, points and workloads one of a pass's runs has.
typedef struct {
    size_t seed, point, workload;
} RunIndex;

static inline size_t count_runs(const Study *study) {
    return study->seeds * study->points.count * study->workloads.count;
}

static inline RunIndex run_numbered(const Study *study, size_t number) {
    size_t row = number / study->workloads.count;
    return (RunIndex){row / study->points.count, row % study->points.count,
                      number % study->workloads.count};
}

static inline const Task *task_for(const Pass *pass, RunIndex run) {
    const Study *study = pass->study;
    return pass->task_of[(run.seed * study->points.count + run.point) * study->workloads.count +
                         run.workload];
}

// With the first seed.
static inline const Task *task_at(const Pass *pass, size_t point, size_t workload) {
    return task_for(pass, (RunIndex){0, point, workload});
}

// compile.c
// The program that a task runs; newly allocated.
char *binary_of(const Pass *pass, const Task *task);
// As what_changed, for the compilation of a task's source.
char *change_to_source(Pass *pass, const Task *task);
// Compiles the sources that the missing tasks need.
void pass_compile(Pass *pass, Error *error);
// Removes STEM.reads, and writes STEM.environment.
bool begin_lists(const char *stem, Error *error);

// local.c
void run_locally(Pass *pass, uint64_t jobs, Error *error);

// slurm.c. Returns whether the tasks have all ended.
typedef struct {
    uint64_t jobs; // 0 for no limit
    bool waits;
} SlurmOptions;
bool run_on_slurm(Pass *pass, SlurmOptions options, Error *error);

// speedups.c. A speed-up is NaN if a result is lacking. Each seed gives one, over the baseline with
// the same seed, and the first two of these are their geometric mean.
#define EVERY_WORKLOAD SIZE_MAX
double speedup_on(const Pass *pass, size_t point, size_t workload);
double mean_speedup(const Pass *pass, size_t point);
// The same means of ratios, but of a point's cost over its baseline's.
typedef enum { COST_IN_TIME, COST_IN_ENERGY, COST_IN_ENERGY_DELAY } Measure;
double relative_cost(const Pass *pass, size_t point, size_t workload, Measure measure);
Spread spread_of_speedups(const Pass *pass, size_t point, size_t workload);
// NULL unless it is done.
const Task *baseline_task(const Pass *pass, RunIndex run);
// The points that have every result, by the geometric mean of their times. Free them.
size_t *fastest_first(const Pass *pass, size_t *count);

// merge.c
void write_rows(const Pass *pass, const char *name, Error *error);
void write_point_summary(const Pass *pass, Error *error);
// Those of every run, each after its workload's name.
Notes notices_of(const Pass *pass);

// figures.c. Adds them to a page, and writes each as a file. `drawn` is the pass that has every
// point, and `last` the one that counts.
void add_study_figures(Text *page, const Pass *drawn, const Pass *last, Error *error);

// page.c
void write_study_page(const Pass *drawn, const Pass *last, const char *also, Error *error);
