#include "sim/study/pass.h"

#include "sim/base/files.h"
#include "sim/base/version.h"
#include "sim/cli/installation.h"
#include "sim/cli/program.h"
#include "sim/report/difference.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { REASON_LINES = 4, PROGRESS_LINES = 10, MOST_NOTICES = 20 };

static const char error_mark[] = "lanesim: error: ";

// The program's own hash is part of the version: two builds of one release may differ.
static char *hash_of(const Pass *pass, uint64_t build, const StudyPoint *point,
                     const Workload *workload, uint64_t seed) {
    Notes options = {0};
    Text text = {0};
    add_run_options(workload, &options);
    text_add(&text, "%016" PRIx64 " %016" PRIx64 " " LANESIM_VERSION " %016" PRIx64 " %s %" PRIu64,
             point->config_hash, workload->hash, build, mode_name(pass->mode), seed);
    ARRAY_FOR_EACH(char *const, option, &options)
        text_add(&text, "\n%s", *option);
    char *hash = format_string("%016" PRIx64, (uint64_t)XXH3_64bits(text.items, text.count));
    text_free(&text);
    notes_free(&options);
    return hash;
}

// A trace is all in its task's name. A program can read anything.
bool is_stale(Pass *pass, const Task *task) {
    char *result = task_file(pass, task, "results", ".json");
    char *stem = task_file(pass, task, "results", "");
    bool is_checked = task->workload->is_program && !pass->study->reuses_any && path_exists(result);
    char *change =
        is_checked && is_source(task->workload->path) ? change_to_source(pass, task) : NULL;
    if (is_checked && !change)
        change = what_changed(&pass->states, stem, pass->workplace);
    bool has_changed = change != NULL;
    if (has_changed && pass->changes.count < MOST_NOTICES)
        notes_add(&pass->changes, "%s is run again: %s", task->workload->name, change);
    free(change);
    free(stem);
    free(result);
    return has_changed;
}

bool pass_plan(Pass *pass, const Study *study, Mode mode, const bool *chosen, Error *error) {
    size_t count = count_runs(study);
    char *beside = path_beside(study->path, ".");
    *pass = (Pass){study, mode, own_path(), realpath(beside, NULL),
                   .task_of = NEW_ARRAY(Task *, count)}; // NOLINT(bugprone-sizeof-expression)
    free(beside);
    uint64_t build = 0;
    if (!pass->workplace)
        return FAIL(error, NOWHERE, "cannot find the sweep's folder: %s", strerror(errno));
    if (!hash_file(pass->lanesim, &build, error))
        return false;
    ARRAY_RESERVE(&pass->tasks, count);
    for (size_t i = 0; i < count; i++) {
        RunIndex run = run_numbered(study, i);
        const StudyPoint *point = &study->points.items[run.point];
        const Workload *workload = &study->workloads.items[run.workload];
        uint64_t seed = study->first_seed + run.seed;
        if (point->failure || (chosen && !chosen[run.point]))
            continue;
        char *hash = hash_of(pass, build, point, workload, seed);
        uint32_t number = name_table_add(&pass->names, hash);
        free(hash);
        if (number == pass->tasks.count) {
            ARRAY_PUSH(&pass->tasks, (Task){point, workload, seed, pass->names.names.items[number],
                                            .is_done = false});
            if (study->folder && !is_stale(pass, &pass->tasks.items[number]))
                task_collect(pass, &pass->tasks.items[number]);
        }
        pass->task_of[i] = &pass->tasks.items[number];
    }
    return true;
}

void pass_free(Pass *pass) {
    ARRAY_FOR_EACH(Task, task, &pass->tasks) {
        free(task->failure);
        free(task->kernels.items);
        notes_free(&task->notices);
    }
    free(pass->tasks.items);
    free(pass->task_of);
    free(pass->lanesim);
    free(pass->workplace);
    name_table_free(&pass->names);
    name_table_free(&pass->limiters);
    name_table_free(&pass->words);
    state_cache_free(&pass->states);
    notes_free(&pass->changes);
}

char *task_file(const Pass *pass, const Task *task, const char *folder, const char *ending) {
    return format_string("%s/%s/%s%s", pass->study->folder, folder, task->name, ending);
}

json_t *task_result(const Pass *pass, const Task *task) {
    char *path = task_file(pass, task, "results", ".json");
    json_t *result = pass->study->folder ? json_load_file(path, 0, NULL) : NULL;
    free(path);
    if (json_is_false(json_object_get(result, "partial")) &&
        json_is_array(json_object_get(result, "kernels")))
        return result;
    json_decref(result);
    return NULL;
}

void task_prepare(const Pass *pass, Task *task, Error *error) {
    task->was_started = true;
    char *result = task_file(pass, task, "results", ".json");
    char *stem = task_file(pass, task, "results", "");
    unlink(result);
    if (task->workload->is_program)
        begin_lists(stem, error);
    free(stem);
    free(result);
}

void add_notices(Notes *notices, const json_t *object) {
    const json_t *notes = json_object_get(object, "notes");
    const json_t *share = json_object_get(json_object_get(object, "sample"), "simulated_share");
    for (size_t i = 0; i < json_array_size(notes) && notices->count < MOST_NOTICES; i++)
        notes_add(notices, "%s", string_of(json_array_get(notes, i)));
    if (share && json_number_value(share) < 1)
        notes_add(notices, "a time was extrapolated by --sample");
}

void task_collect(Pass *pass, Task *task) {
    json_t *result = task_result(pass, task);
    const json_t *kernels = json_object_get(result, "kernels");
    double longest = -1;
    add_notices(&task->notices, result);
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const json_t *kernel = json_array_get(kernels, i);
        const char *name = string_of(json_object_get(kernel, "mangled"));
        KernelTime time = {.name = name_table_add(&pass->words, name),
                           .nanoseconds = json_number_value(json_object_get(kernel, "time_ns"))};
        time.limiter = name_table_add(&pass->words, string_of(json_object_get(kernel, "limiter")));
        add_notices(&task->notices, kernel);
        ARRAY_PUSH(&task->kernels, time);
        task->nanoseconds += time.nanoseconds;
        if (time.nanoseconds <= longest)
            continue;
        uint32_t limiter =
            name_table_add(&pass->limiters, string_of(json_object_get(kernel, "limiter")));
        task->limiter = pass->limiters.names.items[limiter];
        longest = time.nanoseconds;
    }
    task->nanoseconds -= json_number_value(json_object_get(result, "overlap_ns"));
    const json_t *joules = json_object_get(result, "energy_j");
    task->joules = joules ? json_number_value(joules) : NAN;
    task->is_done = task->kernels.count != 0;
    if (result && !task->is_done) {
        task->failure = copy_string("the program launched no kernel that was timed");
        task->failure_kind = ERROR_INPUT;
    }
    json_decref(result);
}

// The first error in its log, with a few of the lines that belong to it.
void task_read_failure(const Pass *pass, Task *task, const char *otherwise) {
    char *path = task_file(pass, task, "logs", ".log");
    FILE *log = fopen(path, "re");
    Text reason = {0};
    unsigned lines_left = 0;
    task->failure_kind = ERROR_SIMULATION;
    for (char line[1024]; log && fgets(line, sizeof line, log);) {
        const char *mark = strstr(line, error_mark);
        line[strcspn(line, "\n")] = '\0';
        lines_left = mark && !reason.count          ? REASON_LINES
                     : line[0] == ' ' && lines_left ? lines_left - 1
                                                    : 0;
        if (lines_left)
            text_add(&reason, "%s%s", reason.count ? "\n  " : "",
                     mark ? mark + strlen(error_mark) : line);
        if (strcmp(line, STATUS_LINE "2") == 0)
            task->failure_kind = ERROR_INPUT;
    }
    if (log)
        fclose(log);
    task->failure =
        reason.count ? format_string("%s\n    see %s", reason.items, path) : copy_string(otherwise);
    text_free(&reason);
    free(path);
}

Notes task_command(const Pass *pass, const Task *task) {
    const Workload *workload = task->workload;
    Notes words = {0};
    ARRAY_PUSH(&words, copy_string(pass->lanesim));
    ARRAY_PUSH(&words, copy_string(workload->is_program ? "exec" : "run"));
    ARRAY_PUSH(&words, format_string("--gpu=%s", task->point->base->path));
    ARRAY_PUSH(&words, format_string("--clock=%s", task->point->clock));
    ARRAY_PUSH(&words, format_string("--mode=%s", mode_name(pass->mode)));
    ARRAY_PUSH(&words, copy_string("--threads=1"));
    if (task->seed)
        ARRAY_PUSH(&words, format_string("--seed=%" PRIu64, task->seed));
    ARRAY_FOR_EACH(char *const, path, &pass->study->plugin_paths)
        ARRAY_PUSH(&words, format_string("--plugin=%s", *path));
    ARRAY_FOR_EACH(char *const, setting, &task->point->settings)
        ARRAY_PUSH(&words, format_string("--set=%s", *setting));
    add_run_options(workload, &words);
    if (workload->is_program) {
        ARRAY_PUSH(&words, copy_string("--reads"));
        ARRAY_PUSH(&words, task_file(pass, task, "results", ".reads"));
    }
    ARRAY_PUSH(&words, copy_string("--json"));
    ARRAY_PUSH(&words, task_file(pass, task, "logs", ".json"));
    ARRAY_PUSH(&words, copy_string("--"));
    ARRAY_PUSH(&words,
               workload->is_program ? binary_of(pass, task) : copy_string(workload->replayed));
    ARRAY_FOR_EACH(char *const, argument, &workload->arguments)
        ARRAY_PUSH(&words, copy_string(*argument));
    return words;
}

void pass_begin(Pass *pass) {
    ARRAY_FOR_EACH(const Task, task, &pass->tasks)
        pass->to_run += is_missing(task);
    pass->progress = progress_bar_start(&pass->bar, "Running");
}

// Without a terminal there is a line for each tenth.
void pass_report_progress(Pass *pass, size_t finished) {
    if (pass->progress.report)
        progress_report(pass->progress, (double)finished / (double)pass->to_run);
    else if (finished * PROGRESS_LINES / pass->to_run >
             pass->finished * PROGRESS_LINES / pass->to_run)
        fprintf(stderr, "%zu of %zu runs have ended\n", finished, pass->to_run);
    pass->finished = finished;
}
