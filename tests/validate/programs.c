// Runs programs that are already built, for the rows of a table.
#include "tests/validate/validate.h"

#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "tests/validate/job.h"
#include "tests/validate/parallel.h"
#include "tests/validate/table.h"

#include <math.h>
#include <regex.h>
#include <string.h>

typedef struct {
    ARRAY(Row *) rows;
    Effort effort;
} Group;

typedef struct {
    const Request *request;
    char *programs; // absolute
    ARRAY(Group) groups;
} Plan;

typedef struct {
    bool skip_rest, allow_overruns;
} Leniency;

static bool share_a_run(const Row *a, const Row *b) {
    return strcmp(a->program, b->program) == 0 && strcmp(a->gpu, b->gpu) == 0 &&
           strcmp(a->args, b->args) == 0 && strcmp(a->clock, b->clock) == 0 &&
           strcmp(a->options, b->options) == 0 &&
           (a->measure == MEASURE_PRINTED) == (b->measure == MEASURE_PRINTED);
}

static void add_to_group(Plan *plan, Row *row) {
    size_t i = 0;
    while (i < plan->groups.count && !share_a_run(plan->groups.items[i].rows.items[0], row))
        i++;
    if (i == plan->groups.count)
        ARRAY_PUSH(&plan->groups, (Group){0});
    ARRAY_PUSH(&plan->groups.items[i].rows, row); // NOLINT(bugprone-sizeof-expression)
}

static char *find_binary(const char *programs, const char *name) {
    char *candidates[] = {format_string("%s/%s", programs, name),
                          format_string("%s/%s/%s", programs, name, name),
                          format_string("%s/%s/main", programs, name)};
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (!found && !is_folder(candidates[i]) && is_runnable(candidates[i]))
            found = candidates[i];
        else
            free(candidates[i]);
    }
    return found;
}

static void select_kernels(Words *options, const Group *group) {
    Notes names = {0};
    ARRAY_FOR_EACH(Row *, row, &group->rows)
        notes_add(&names, "%s", (*row)->selector);
    Text choices = {0};
    ARRAY_FOR_EACH(char *, name, &names) {
        text_add(&choices, "%s", name == names.items ? "" : "|");
        for (const char *at = *name; *at; at++)
            text_add(&choices, "%s%c", strchr(".[\\()*+?{|^$", *at) ? "\\" : "", *at);
    }
    words_split(options, "--cache-control flush --sample --invocations 1 --kernel");
    words_add(options, "^(%s)$", text_string(&choices));
    words_add(options, "--stop-after");
    words_add(options, "%zu", names.count);
    text_free(&choices);
    notes_free(&names);
}

static bool take_printed(Row *row, const Outcome *outcome) {
    regex_t pattern;
    regmatch_t matches[2];
    if (*outcome->complaint || regcomp(&pattern, row->selector, REG_EXTENDED | REG_NEWLINE) != 0)
        return false;
    bool found = regexec(&pattern, outcome->output, 2, matches, 0) == 0 && matches[1].rm_so >= 0;
    regfree(&pattern);
    if (!found)
        return false;
    char *figure = copy_chars(outcome->output + matches[1].rm_so,
                              (size_t)(matches[1].rm_eo - matches[1].rm_so));
    char *end;
    row->simulated = strtod(figure, &end);
    found = end != figure && isfinite(row->simulated);
    free(figure);
    size_t i;
    json_t *kernel;
    json_array_foreach(outcome->kernels, i, kernel) row->sampled |=
        json_is_true(json_object_get(kernel, "sampled"));
    return found;
}

static bool take_kernel(Row *row, const Outcome *outcome) {
    size_t i;
    json_t *kernel;
    json_array_foreach(outcome->kernels, i, kernel) {
        const char *mangled = json_string_value(json_object_get(kernel, "mangled"));
        double nanoseconds = json_number_value(json_object_get(kernel, "time_ns"));
        double cycles = json_number_value(json_object_get(kernel, "cycles"));
        if (!mangled || strcmp(mangled, row->selector) != 0 || cycles <= 0)
            continue;
        row->simulated = row->measure == MEASURE_CYCLES ? cycles : nanoseconds;
        row->unit_ns = nanoseconds / row->simulated;
        row->analytic = json_number_value(json_object_get(kernel, "analytic_ns")) / row->unit_ns;
        row->roofline = json_number_value(json_object_get(kernel, "roofline_ns")) / row->unit_ns;
        row->simulated_registers = json_number_value(json_object_get(kernel, "registers"));
        row->sampled = json_is_true(json_object_get(kernel, "sampled"));
        for (ScoredCounter counter = 0; counter < SCORED_COUNT; counter++) {
            json_t *value = json_object_get(json_object_get(kernel, "counters"),
                                            scored_counters[counter].metric);
            row->counters[counter].simulated =
                json_is_number(value) ? json_number_value(value) : NAN;
        }
        return true;
    }
    return false;
}

// A row keeps the figure of the first attempt that gave one. True if all now have theirs.
static bool take_figures(Group *group, const Outcome *outcome, Leniency leniency) {
    bool all = true;
    ARRAY_FOR_EACH(Row *, entry, &group->rows) {
        Row *row = *entry;
        bool printed = row->measure == MEASURE_PRINTED;
        if (!row->failure)
            continue;
        free(row->failure);
        row->failure = NULL;
        row->rest_skipped = leniency.skip_rest || strstr(row->options, "--rest skip") ||
                            strstr(row->options, "--rest=skip");
        row->overruns_allowed = leniency.allow_overruns;
        if (printed ? take_printed(row, outcome) : take_kernel(row, outcome))
            continue;
        row->failure = copy_string(*outcome->complaint ? outcome->complaint
                                   : printed           ? "the output does not match the pattern"
                                                       : "the kernel was never launched");
        all = false;
    }
    return all;
}

// True if another attempt, with the leniency that this leaves, may do better.
static bool attempt(const Request *request, Group *group, const char *binary, Leniency *leniency) {
    const Row *first = group->rows.items[0];
    char *folder = path_beside(binary, ".");
    Job job = job_for(request, first->gpu, first->clock, "");
    job.binary = binary;
    job.folder = folder;
    if (first->measure != MEASURE_PRINTED)
        select_kernels(&job.options, group);
    words_split(&job.options, first->options);
    bool may_skip = first->measure != MEASURE_PRINTED && !leniency->skip_rest &&
                    words_find(&job.options, "--rest") == SIZE_MAX;
    words_split(&job.options, leniency->skip_rest ? "--rest skip" : "");
    words_split(&job.options, leniency->allow_overruns ? "--overruns allow" : "");
    words_split(&job.arguments, first->args);
    Outcome outcome = job_run(request, &job);
    effort_add(&group->effort, &outcome);
    bool again = !take_figures(group, &outcome, *leniency);
    if (outcome.overran && !leniency->allow_overruns)
        leniency->allow_overruns = true;
    else if (outcome.timed_out && may_skip)
        leniency->skip_rest = true;
    else
        again = false;
    outcome_free(&outcome);
    job_free(&job);
    free(folder);
    return again;
}

static void carry_out(void *context, size_t index) {
    Plan *plan = context;
    Group *group = &plan->groups.items[index];
    char *binary = find_binary(plan->programs, group->rows.items[0]->program);
    ARRAY_FOR_EACH(Row *, row, &group->rows)
        (*row)->failure = copy_string("PROGRAMS has no such program");
    Leniency leniency = {0};
    for (bool again = binary; again;)
        again = attempt(plan->request, group, binary, &leniency);
    free(binary);
}

static Verdict report(const Plan *plan, const Table *table, Error *error) {
    Notes gpus = {0};
    bool any = false;
    ARRAY_FOR_EACH(Row, row, table) {
        notes_add(&gpus, "%s", row->gpu);
        any |= !row->failure;
    }
    ARRAY_FOR_EACH(char *, gpu, &gpus) {
        table_print_scores(table, *gpu, plan->request->verbose);
        table_write_plot(table, *gpu, plan->request->out, error);
    }
    for (size_t to = 1; to < gpus.count; to++)
        table_print_speedups(table, gpus.items[0], gpus.items[to]);
    notes_free(&gpus);
    Effort effort = {0};
    ARRAY_FOR_EACH(Group, group, &plan->groups) {
        effort.runs += group->effort.runs;
        effort.reused += group->effort.reused;
        effort.cpu_seconds += group->effort.cpu_seconds;
    }
    effort_print(&effort);
    if (!table_write_errors(table, plan->request->out, error) || failed(error))
        return VERDICT_BAD_INPUT;
    printf("errors.csv and the plots are in %s\n", plan->request->out);
    return any ? VERDICT_MET : VERDICT_MISSED;
}

Verdict validate_programs(const Request *request, Error *error) {
    Plan plan = {.request = request, .programs = realpath(request->programs, NULL)};
    Table table = {0};
    Verdict verdict = VERDICT_BAD_INPUT;
    if (!plan.programs || !is_folder(plan.programs)) {
        error_set(error, in_file(request->programs), "there is no such folder");
    } else if (table_read(&table, request->table, request->only, error)) {
        ARRAY_FOR_EACH(Row, row, &table)
            add_to_group(&plan, row);
        in_parallel(request, "programs", plan.groups.count, carry_out, &plan);
        verdict = report(&plan, &table, error);
    }
    ARRAY_FOR_EACH(Group, group, &plan.groups)
        free(group->rows.items);
    free(plan.groups.items);
    free(plan.programs);
    table_free(&table);
    return verdict;
}
