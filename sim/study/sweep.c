// lanesim sweep
#include "sim/base/files.h"
#include "sim/base/thread_pool.h"
#include "sim/cli/commands.h"
#include "sim/study/pass.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { POINTS_SHOWN = 10, FAILURES_SHOWN = 20, NOTICES_SHOWN = 30 };

typedef struct {
    const Arguments *arguments;
    Study study;
    uint64_t jobs; // 0 unless given
    Pass screen, last;
    int lock;
    Error *error;
} Sweep;

static bool read_options(Sweep *sweep) {
    static const OptionId for_slurm[] = {OPTION_SBATCH, OPTION_NO_WAIT};
    const Arguments *arguments = sweep->arguments;
    const char *const *values = arguments->values;
    Study *study = &sweep->study;
    Error *error = sweep->error;
    unsigned mode = study->mode;
    if (!values[OPTION_OUT] && !values[OPTION_DRY_RUN])
        return FAIL(error, NOWHERE, "a sweep needs --out DIR, or --dry-run");
    for (size_t i = 0; i < COUNT_OF(for_slurm); i++) {
        if (values[for_slurm[i]] && !values[OPTION_SLURM])
            return FAIL(error, in_file(option_name(for_slurm[i])), "it needs --slurm too");
    }
    if (arguments->operands.count > 1 && !values[OPTION_SLURM])
        return FAIL(error, NOWHERE, "give one sweep file; more words are for sbatch, with --slurm");
    split_words(&study->sbatch, values[OPTION_SBATCH] ? values[OPTION_SBATCH] : "");
    for (size_t i = 1; i < arguments->operands.count; i++)
        ARRAY_PUSH(&study->sbatch, copy_string(arguments->operands.items[i]));
    if (values[OPTION_BASELINE]) {
        free(study->baseline);
        study->baseline = copy_string(values[OPTION_BASELINE]);
        study->baseline_place = in_file("--baseline");
    }
    if (choice_option(arguments, OPTION_MODE, &mode, error) &&
        (study->mode = (Mode)mode) == MODE_FUNCTIONAL)
        return FAIL(error, in_file("--mode"), "a sweep compares times, and functional has none");
    if (values[OPTION_HTML] && same_file(values[OPTION_HTML], study->path))
        return FAIL(error, in_file(study->path), "will not overwrite the sweep's file");
    ARRAY_FOR_EACH(const Workload, workload, &study->workloads) {
        char *path = path_beside(study->path, workload->path);
        if (values[OPTION_HTML] && same_file(values[OPTION_HTML], path))
            error_set(error, in_file(path), "will not overwrite a workload");
        free(path);
    }
    return !failed(error) && second_choice(arguments, OPTION_REUSE, &study->reuses_any, error) &&
           number_option(arguments, OPTION_JOBS, 1, &sweep->jobs, error) &&
           read_seed(arguments, &study->first_seed, error) &&
           number_option(arguments, OPTION_SEEDS, 1, &study->seeds, error) &&
           number_option(arguments, OPTION_SCREEN, 0, &study->screened, error);
}

// A file system that has no locks is trusted.
static bool take_folder(Sweep *sweep) {
    static const char *const parts[] = {"results", "logs", "inputs", "figures", "slurm"};
    const char *const *values = sweep->arguments->values;
    const char *out = values[OPTION_OUT];
    if (!*out)
        return FAIL(sweep->error, in_file("--out"), "the folder's name is empty");
    for (size_t i = 0; i < COUNT_OF(parts) - !values[OPTION_SLURM] && !failed(sweep->error); i++) {
        char *path = format_string("%s/%s", out, parts[i]);
        make_folders(path, sweep->error);
        free(path);
    }
    if (failed(sweep->error) ||
        (values[OPTION_HTML] && !check_writable(values[OPTION_HTML], sweep->error)))
        return false;
    sweep->study.folder = require_memory(realpath(out, NULL));
    sweep->lock = open(out, O_RDONLY | O_CLOEXEC);
    return flock(sweep->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           FAIL(sweep->error, in_file(out), "another sweep is using this folder");
}

static size_t count_missing(const Pass *pass) {
    size_t count = 0;
    ARRAY_FOR_EACH(const Task, task, &pass->tasks)
        count += is_missing(task);
    return count;
}

static bool check_page_path(const Sweep *sweep) {
    const char *path = sweep->arguments->values[OPTION_HTML];
    for (const Base *base = sweep->study.bases; base && path; base = base->next) {
        ARRAY_FOR_EACH(char *const, file, &base->config.files) {
            if (same_file(path, *file))
                return FAIL(sweep->error, in_file(path), "will not overwrite a GPU's file");
        }
    }
    return true;
}

static void print_notices(const Pass *pass) {
    Notes notices = notices_of(pass);
    fflush(stdout);
    for (size_t i = 0; i < notices.count && i <= NOTICES_SHOWN; i++)
        print_note(i < NOTICES_SHOWN ? notices.items[i]
                                     : "there are more notices; results.csv has them all");
    notes_free(&notices);
}

static void print_plan(const Pass *pass) {
    ARRAY_FOR_EACH(char *const, change, &pass->changes) {
        make_printable(*change, false);
        puts(*change);
    }
    printf("%zu run%s in the mode %s: %zu done already, %zu to run\n", pass->tasks.count,
           plural(pass->tasks.count), mode_name(pass->mode),
           pass->tasks.count - count_missing(pass), count_missing(pass));
    fflush(stdout);
}

// Returns whether every task has ended.
static bool carry_out(const Sweep *sweep, Pass *pass, Mode mode, const bool *chosen,
                      const char *table) {
    const char *const *values = sweep->arguments->values;
    if (!pass_plan(pass, &sweep->study, mode, chosen, sweep->error))
        return false;
    print_plan(pass);
    pass_compile(pass, sweep->error);
    pass_begin(pass);
    bool ended = true;
    if (pass->to_run && !failed(sweep->error) && values[OPTION_SLURM])
        ended =
            run_on_slurm(pass, (SlurmOptions){sweep->jobs, !values[OPTION_NO_WAIT]}, sweep->error);
    else if (pass->to_run && !failed(sweep->error))
        run_locally(pass, sweep->jobs ? sweep->jobs : available_cores(), sweep->error);
    progress_bar_erase(&pass->bar);
    if (ended && !failed(sweep->error))
        write_rows(pass, table, sweep->error);
    else if (!failed(sweep->error))
        puts("The jobs are in Slurm's queue. The same command will merge their results.");
    return ended && !failed(sweep->error);
}

static bool *pass_screen(const Sweep *sweep) {
    const Study *study = &sweep->study;
    bool *chosen = NEW_ARRAY(bool, study->points.count);
    size_t count = 0;
    size_t *ranked = fastest_first(&sweep->screen, &count);
    for (size_t i = 0; i < count && i < study->screened; i++)
        chosen[ranked[i]] = chosen[study->points.items[ranked[i]].baseline] = true;
    free(ranked);
    return chosen;
}

static void print_fastest(const Pass *pass) {
    size_t count = 0;
    size_t *ranked = fastest_first(pass, &count);
    if (count)
        printf("\n%s, with the geometric mean of the speed-ups%s\n",
               count > POINTS_SHOWN ? "The fastest points" : "From the fastest down",
               pass->study->seeds > 1 ? " and its range over the seeds" : "");
    for (size_t i = 0; i < count && i < POINTS_SHOWN; i++) {
        const StudyPoint *point = &pass->study->points.items[ranked[i]];
        double speedup = mean_speedup(pass, ranked[i]);
        printf(isnan(speedup) ? "        -" : "  %7.3f", speedup);
        Spread spread = spread_of_speedups(pass, ranked[i], EVERY_WORKLOAD);
        if (pass->study->seeds > 1 && !isnan(speedup))
            printf(" (%.3f to %.3f)", spread.least, spread.most);
        printf("  %s%s\n", point->name, point->baseline == ranked[i] ? " (the baseline)" : "");
    }
    free(ranked);
}

// Whether it was seen to change no time at all.
static bool is_flat(const Pass *pass, size_t dimension) {
    const Study *study = pass->study;
    const char *key = study->dimensions.items[dimension].name;
    bool sets_energy = starts_with(key, "energy.") || starts_with(key, "power.");
    bool compared = false;
    for (size_t i = 0; i < study->points.count * study->workloads.count; i++) {
        size_t point = i / study->workloads.count;
        const Task *task = pass->task_of[i];
        const Task *first =
            task_at(pass, point_with(study, point, dimension, 0), i % study->workloads.count);
        if (!task || !first || !task->is_done || !first->is_done ||
            !study->points.items[point].choices[dimension])
            continue;
        if (task->nanoseconds != first->nanoseconds ||
            (sets_energy && task->joules != first->joules))
            return false;
        compared = true;
    }
    return compared;
}

static void explain_flat_knobs(const Pass *pass) {
    const Study *study = pass->study;
    for (size_t i = 1; i < study->dimensions.count; i++) {
        const char *key = study->dimensions.items[i].name;
        const char *reason = why_idle(study, key);
        if (!is_flat(pass, i))
            continue;
        printf("Warning: %s changed no time: %s", key,
               reason ? reason : "the longest kernels are limited by");
        for (size_t limiter = 0; !reason && limiter < pass->limiters.names.count; limiter++)
            printf("%s %s", limiter ? "," : "", pass->limiters.names.items[limiter]);
        puts(reason ? "" : "; --dry-run may say more");
    }
}

// DIR/failures.txt has them all.
static void report_failures(const Sweep *sweep) {
    const Study *study = &sweep->study;
    const Pass *passes[] = {&sweep->screen, &sweep->last};
    ErrorKind kind = ERROR_NONE;
    Notes failures = {0};
    for (size_t i = 0; i < count_runs(study); i++) {
        RunIndex run = run_numbered(study, i);
        const StudyPoint *point = &study->points.items[run.point];
        if (point->failure && !run.seed && !run.workload) {
            ARRAY_PUSH(&failures, format_string("%s: %s", point->name, point->failure));
            kind = ERROR_INPUT;
        }
        for (size_t pass = 0; pass < COUNT_OF(passes); pass++) {
            const Task *task = passes[pass]->task_of ? passes[pass]->task_of[i] : NULL;
            if (!task || !task->failure)
                continue;
            ARRAY_PUSH(&failures,
                       format_string("%s, on %s%s%.0" PRIu64 ": %s", point->name,
                                     study->workloads.items[run.workload].name,
                                     task->seed ? " with seed " : "", task->seed, task->failure));
            kind = task->failure_kind > kind ? task->failure_kind : kind;
        }
    }
    char *path = sweep->arguments->values[OPTION_DRY_RUN]
                     ? NULL
                     : format_string("%s/failures.txt", study->folder);
    Text all = {0};
    ARRAY_FOR_EACH(char *const, failure, &failures)
        text_add(&all, "%s\n", *failure);
    if (path && !failures.count)
        unlink(path);
    if (failures.count && (!path || publish_text(all.items, path, sweep->error))) {
        error_set(sweep->error, NOWHERE, "%zu point%s or run%s failed:", failures.count,
                  plural(failures.count), plural(failures.count));
        for (size_t i = 0; i < failures.count && (!path || i < FAILURES_SHOWN); i++)
            text_add(&sweep->error->message, "\n  %s", failures.items[i]);
        if (path && failures.count > FAILURES_SHOWN)
            text_add(&sweep->error->message, "\n%s lists them all.", path);
        sweep->error->kind = kind;
    }
    fflush(stdout);
    text_free(&all);
    notes_free(&failures);
    free(path);
}

static void run_sweep(Sweep *sweep) {
    const Study *study = &sweep->study;
    bool screens = study->screened && study->mode != MODE_ANALYTIC;
    if (screens && !carry_out(sweep, &sweep->screen, MODE_ANALYTIC, NULL, "screen.csv"))
        return;
    bool *chosen = screens ? pass_screen(sweep) : NULL;
    if (carry_out(sweep, &sweep->last, study->mode, chosen, "results.csv")) {
        const Pass *whole = screens ? &sweep->screen : &sweep->last;
        write_point_summary(&sweep->last, sweep->error);
        write_study_page(whole, &sweep->last, sweep->arguments->values[OPTION_HTML], sweep->error);
        print_fastest(&sweep->last);
        printf("\nresults.csv, points.csv, report.html and figures/ are in %s\n",
               sweep->arguments->values[OPTION_OUT]);
        print_notices(&sweep->last);
        explain_flat_knobs(whole);
        if (!failed(sweep->error))
            report_failures(sweep);
    }
    free(chosen);
}

static void dry_run_sweep(Sweep *sweep) {
    Study *study = &sweep->study;
    const char *out = sweep->arguments->values[OPTION_OUT];
    study->folder = out ? realpath(out, NULL) : NULL;
    study_dry_run(study, sweep->error);
    if (failed(sweep->error) ||
        !pass_plan(&sweep->last, study, study->screened ? MODE_ANALYTIC : study->mode, NULL,
                   sweep->error))
        return;
    print_plan(&sweep->last);
    report_failures(sweep);
}

bool command_sweep(const Arguments *arguments, Error *error) {
    Sweep sweep = {.arguments = arguments, .lock = -1, .error = error};
    Study *study = &sweep.study;
    bool is_dry = arguments->values[OPTION_DRY_RUN] != NULL;
    if (study_read(study, arguments->operands.items[0], error) && read_options(&sweep) &&
        (is_dry || take_folder(&sweep)) && study_prepare_plugins(study, arguments, is_dry, error) &&
        study_prepare_workloads(study, is_dry, error) && study_make_points(study, error) &&
        check_screen(study, error) && check_page_path(&sweep)) {
        printf("%zu point%s and %zu workload%s\n", study->points.count, plural(study->points.count),
               study->workloads.count, plural(study->workloads.count));
        (is_dry ? dry_run_sweep : run_sweep)(&sweep);
    }
    if (sweep.lock >= 0)
        close(sweep.lock);
    pass_free(&sweep.screen);
    pass_free(&sweep.last);
    study_free(study);
    return !failed(error);
}
