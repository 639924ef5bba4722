// Scores the microbenchmarks against published curves and the project's own measurements.
#include "tests/validate/validate.h"

#include "sim/base/files.h"
#include "tests/validate/curve.h"
#include "tests/validate/job.h"
#include "tests/validate/micro.h"
#include "tests/validate/parallel.h"

#include <glob.h>
#include <math.h>
#include <string.h>

static const double TARGET_PERCENT = 5;

typedef struct {
    const Curve *curve;
    const char *argument; // or NULL
    size_t micro;
    Outcome outcome;
} Run;

typedef struct {
    const Request *request;
    Curves curves;
    Micros micros;
    ARRAY(Run) runs; // in the order of the curves and their points
} Plan;

typedef struct {
    double sum;
    size_t scored, failed;
} Tally;

static bool is_wanted(const Request *request, const char *gpu, const char *name) {
    char *full = format_string("%s/%s", gpu, name);
    bool wanted = strstr(full, request->only);
    free(full);
    return wanted;
}

static bool read_curves(Plan *plan, Error *error) {
    const Request *request = plan->request;
    char *folder = format_string("%s/hardware/curves", request->shared);
    bool present = is_folder(folder);
    if (!present)
        printf("The published curves are NOT scored: %s is absent. SHARED=DIR names the folder "
               "that holds hardware/curves.\n",
               folder);
    for (const PublishedCurve *curve = published_curves; present && curve->gpu; curve++) {
        if (!failed(error) && is_wanted(request, curve->gpu, curve->file))
            read_published_curve(&plan->curves, curve, folder, error);
    }
    for (const Omission *omission = omissions; present && !*request->only && omission->what;
         omission++)
        printf("Left out: %s: %s\n", omission->what, omission->why);
    free(folder);
    char *pattern = format_string("%s/*.csv", request->measured);
    glob_t files = {0};
    glob(pattern, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc && !failed(error); i++)
        read_own_curves(&plan->curves, files.gl_pathv[i], error);
    globfree(&files);
    free(pattern);
    return !failed(error);
}

static bool plan_runs(Plan *plan, Error *error) {
    ARRAY_FOR_EACH(Curve, curve, &plan->curves) {
        size_t micro;
        if (!is_wanted(plan->request, curve->gpu, curve->name))
            continue;
        if (!micros_want(&plan->micros, curve->program, curve->gpu, &micro, error))
            return false;
        for (size_t i = 0; i < (curve->own ? 1 : curve->points.count); i++)
            ARRAY_PUSH(&plan->runs,
                       (Run){curve, curve->own ? NULL : curve->points.items[i].label, micro, {0}});
    }
    return plan->runs.count || FAIL(error, NOWHERE, "there is nothing to score%s",
                                    *plan->request->only ? " that matches ONLY" : "");
}

static void carry_out(void *context, size_t index) {
    Plan *plan = context;
    Run *run = &plan->runs.items[index];
    const Micro *micro = &plan->micros.items[run->micro];
    if (failed(&micro->error)) {
        run->outcome = (Outcome){.output = "", .complaint = "it did not compile"};
        return;
    }
    Job job = job_for(plan->request, run->curve->gpu, run->curve->clock, run->curve->board);
    job.binary = micro->binary;
    if (run->argument) {
        words_split(&job.options, "--kernel timed_");
        words_add(&job.arguments, "%s", run->argument);
    }
    run->outcome = job_run(plan->request, &job);
    job_free(&job);
}

// From the line `label: number`; or NAN.
static double figure_in(const char *output, const char *label) {
    size_t length = strlen(label);
    for (const char *at = output; (at = strstr(at, label)); at++) {
        if ((at == output || at[-1] == '\n') && at[length] == ':') {
            char *end;
            double figure = strtod(at + length + 1, &end);
            return end > at + length + 1 ? figure : NAN;
        }
    }
    return NAN;
}

static double mean_of(Tally tally) {
    return tally.scored ? tally.sum / (double)tally.scored : NAN;
}

// Prints the curve that `runs` start with, and returns how many of them it has.
static size_t report_curve(const Run *runs, bool verbose, Tally *preset) {
    const Curve *curve = runs->curve;
    Tally tally = {0};
    Text lines = {0};
    double cpu_seconds = 0;
    for (size_t i = 0; i < curve->points.count; i++) {
        const CurvePoint *point = &curve->points.items[i];
        const Outcome *outcome = &runs[curve->own ? 0 : i].outcome;
        double figure = figure_in(outcome->output, point->label);
        double percent = 100 * (figure / point->measured - 1);
        cpu_seconds += curve->own && i ? 0 : outcome->cpu_seconds;
        if (!isfinite(figure)) {
            tally.failed++;
            text_add(&lines, "      %-36s FAILED: %s\n", point->label,
                     *outcome->complaint ? outcome->complaint : "the program did not print it");
            continue;
        }
        tally.sum += fabs(percent);
        tally.scored++;
        if (verbose)
            text_add(&lines, "      %-36s measured %9.5g  simulated %9.5g  %+6.1f%%\n",
                     point->label, point->measured, figure, percent);
    }
    printf("  %-34s %3zu points  %5.1f%%  %5.1f s\n%s", curve->name, tally.scored, mean_of(tally),
           cpu_seconds, text_string(&lines));
    text_free(&lines);
    preset->failed += tally.failed;
    preset->scored += tally.scored > 0;
    preset->sum += tally.scored ? mean_of(tally) : 0;
    return curve->own ? 1 : curve->points.count;
}

// A preset's own measurements are judged apart from the published ones.
static bool same_group(const Curve *a, const Curve *b) {
    return a->own == b->own && strcmp(a->gpu, b->gpu) == 0;
}

static Verdict report(const Plan *plan) {
    Verdict verdict = VERDICT_MET;
    for (size_t i = 0; i < plan->runs.count;) {
        const Curve *first = plan->runs.items[i].curve;
        Tally tally = {0};
        printf("\n%s, %s\n", first->gpu, first->own ? "own measurements" : "published curves");
        while (i < plan->runs.count && same_group(plan->runs.items[i].curve, first))
            i += report_curve(&plan->runs.items[i], plan->request->verbose, &tally);
        bool met = !tally.failed && mean_of(tally) < TARGET_PERCENT;
        printf("  %s: mean error %.1f%% over %zu curve%s, %zu points failed: %s\n", first->gpu,
               mean_of(tally), tally.scored, plural(tally.scored), tally.failed,
               met ? "met" : "MISSED");
        verdict = met ? verdict : VERDICT_MISSED;
    }
    Effort effort = {0};
    ARRAY_FOR_EACH(Run, run, &plan->runs)
        effort_add(&effort, &run->outcome);
    effort_print(&effort);
    return verdict;
}

static void plan_free(Plan *plan) {
    ARRAY_FOR_EACH(Run, run, &plan->runs)
        outcome_free(&run->outcome);
    free(plan->runs.items);
    micros_free(&plan->micros);
    ARRAY_FOR_EACH(Curve, curve, &plan->curves) {
        ARRAY_FOR_EACH(CurvePoint, point, &curve->points)
            free(point->label);
        free(curve->points.items);
        free(curve->name);
        free(curve->gpu);
        free(curve->program);
    }
    free(plan->curves.items);
}

Verdict validate_curves(const Request *request, Error *error) {
    Plan plan = {.request = request};
    Verdict verdict = VERDICT_BAD_INPUT;
    if (read_curves(&plan, error) && plan_runs(&plan, error)) {
        micros_compile(&plan.micros, request);
        ARRAY_FOR_EACH(Micro, micro, &plan.micros) {
            if (failed(&micro->error))
                printf("%s.cu for sm_%u: %s\n", micro->program, micro->arch,
                       text_string(&micro->error.message));
        }
        in_parallel(request, "runs", plan.runs.count, carry_out, &plan);
        verdict = report(&plan);
    }
    plan_free(&plan);
    return verdict;
}
