#include "tests/validate/job.h"

#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "tests/support/process.h"
#include "tests/validate/fingerprint.h"
#include "tests/validate/table.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

enum { TIMED_OUT = 124, SIGNALLED = 128, COMPLAINT_CHARS = 160 };

Job job_for(const Request *request, const char *gpu, const char *clock, const char *board) {
    Job job = {0};
    words_split(&job.options, "--threads 1 --gpu");
    words_add(&job.options, "%s", gpu);
    words_add(&job.options, "--mode=%s", request->mode);
    if (*clock) {
        words_add(&job.options, "--clock");
        words_add(&job.options, "%s", clock);
    }
    Words keys = {0};
    words_split(&keys, board);
    words_split(&keys, request->set);
    ARRAY_FOR_EACH(char *, key, &keys) {
        words_add(&job.options, "--set");
        words_add(&job.options, "%s", *key);
    }
    words_free(&keys);
    return job;
}

void job_free(Job *job) {
    words_free(&job->options);
    words_free(&job->arguments);
}

static uint64_t key_of(const Request *request, const Job *job) {
    static const char *const variables[] = {"MICRO_SCALE", "MICRO_REPEATS"};
    uint64_t hash = with_file(request->simulator_hash, job->binary);
    hash = with_text(hash, job->folder ? job->folder : "");
    for (size_t i = 0; i < job->options.count; i++) {
        hash = with_text(hash, job->options.items[i]);
        if (i && strcmp(job->options.items[i - 1], "--gpu") == 0)
            hash = with_file(hash, job->options.items[i]);
    }
    hash = with_text(hash, "--");
    ARRAY_FOR_EACH(char *, argument, &job->arguments)
        hash = with_text(hash, *argument);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        hash = with_text(hash, value ? value : "");
    }
    return hash;
}

static json_t *kernels_in(const char *path) {
    json_t *result = json_load_file(path, 0, NULL);
    json_t *brief = json_array();
    size_t i;
    json_t *kernel;
    json_array_foreach(json_object_get(result, "kernels"), i, kernel) {
        json_t *share = json_object_get(json_object_get(kernel, "sample"), "simulated_share");
        json_t *analytic = json_object_get(kernel, "analytic");
        json_t *metrics = json_object_get(kernel, "metrics");
        json_t *counters = json_object();
        for (ScoredCounter counter = 0; counter < SCORED_COUNT; counter++) {
            const char *name = scored_counters[counter].metric;
            json_object_set(counters, name, json_object_get(metrics, name));
        }
        json_array_append_new(brief,
                              json_pack("{so sO? sO? sO? sO? sO? sO? sb}", "counters", counters,
                                        "analytic_ns", json_object_get(analytic, "time_ns"),
                                        "roofline_ns", json_object_get(analytic, "roofline_ns"),
                                        "mangled", json_object_get(kernel, "mangled"), "time_ns",
                                        json_object_get(kernel, "time_ns"), "cycles",
                                        json_object_get(kernel, "cycles"), "registers",
                                        json_object_get(metrics, "launch__registers_per_thread"),
                                        "sampled", share && json_number_value(share) < 1));
    }
    json_decref(result);
    return brief;
}

static char *complaint_of(const Request *request, const Finished *finished, bool timed_out) {
    if (timed_out)
        return format_string("not done in %" PRIu64 " s", request->limit_seconds);
    if (!finished->status)
        return copy_string("");
    const char *line = strstr(finished->err, "error: ");
    line = line ? line : finished->err + strspn(finished->err, "\n");
    size_t length = strcspn(line, "\n");
    char *text = format_string("status %d: %.*s", finished->status,
                               length < COMPLAINT_CHARS ? (int)length : COMPLAINT_CHARS, line);
    make_printable(text, false);
    return text;
}

static Words command_for(const Request *request, const Job *job, const char *json) {
    Words command = {0};
    words_split(&command, "timeout --foreground --kill-after=5");
    words_add(&command, "%" PRIu64, request->limit_seconds);
    words_add(&command, "%s", request->lanesim);
    words_split(&command, "exec --json");
    words_add(&command, "%s", json);
    ARRAY_FOR_EACH(char *, option, &job->options)
        words_add(&command, "%s", *option);
    words_add(&command, "--");
    words_add(&command, "%s", job->binary);
    ARRAY_FOR_EACH(char *, argument, &job->arguments)
        words_add(&command, "%s", *argument);
    return command;
}

// `lasting` is whether the same would happen again. An interruption or a missing tool may not.
static json_t *run_anew(const Request *request, const Job *job, bool *lasting) {
    char *scratch = new_scratch_folder();
    char *json = format_string("%s/result.json", scratch);
    Words command = command_for(request, job, json);
    json_t *shown = json_array();
    ARRAY_FOR_EACH(char *, word, &command)
        json_array_append_new(shown, json_string(*word));
    ARRAY_PUSH(&command, NULL);
    Finished finished = run_process((const char *const *)command.items, job->folder);
    bool timed_out = (finished.status == TIMED_OUT || finished.status == SIGNALLED + SIGKILL) &&
                     finished.wall_seconds >= (double)request->limit_seconds;
    *lasting = timed_out || finished.status == 0 || finished.status == ERROR_SIMULATION;
    char *complaint = complaint_of(request, &finished, timed_out);
    make_printable(finished.out, true);
    json_t *record = json_pack(
        "{so ss sI sb sf so ss}", "command", shown, "complaint", complaint, "timed_out_after",
        (json_int_t)(timed_out ? request->limit_seconds : 0), "overran",
        finished.status && strstr(finished.err, "--overruns allow"), "cpu_seconds",
        finished.cpu_seconds, "kernels", kernels_in(json), "output", finished.out);
    free(complaint);
    free(finished.out);
    free(finished.err);
    words_free(&command);
    free(json);
    remove_scratch_folder(scratch);
    return require_memory(record);
}

static void save(const json_t *record, const char *path) {
    Error error = {0};
    Output output = {0};
    if (!output_open(&output, path, &error) ||
        json_dumpf(record, output.stream, JSON_INDENT(1)) != 0 || !output_commit(&output, &error))
        fprintf(stderr, "a result is not kept: %s\n", text_string(&error.message));
    output_close(&output);
    error_free(&error);
}

// False if the record is damaged, or ran out of a shorter time than there is now.
static bool unpack(const Request *request, Outcome *outcome) {
    json_int_t limit = 0;
    int overran = 0;
    bool whole = json_unpack(outcome->record, "{ss sI sb sF so ss}", "complaint",
                             &outcome->complaint, "timed_out_after", &limit, "overran", &overran,
                             "cpu_seconds", &outcome->cpu_seconds, "kernels", &outcome->kernels,
                             "output", &outcome->output) == 0;
    outcome->timed_out = limit;
    outcome->overran = overran;
    return whole && (!limit || (uint64_t)limit >= request->limit_seconds);
}

Outcome job_run(const Request *request, const Job *job) {
    char *path =
        format_string("%s/results/%016" PRIx64 ".json", request->out, key_of(request, job));
    Outcome outcome = {.record = json_load_file(path, 0, NULL)};
    outcome.reused = unpack(request, &outcome);
    if (!outcome.reused) {
        bool lasting;
        json_decref(outcome.record);
        outcome.record = run_anew(request, job, &lasting);
        unpack(request, &outcome);
        if (lasting)
            save(outcome.record, path);
    }
    free(path);
    return outcome;
}

void outcome_free(Outcome *outcome) {
    json_decref(outcome->record);
}

void effort_add(Effort *effort, const Outcome *outcome) {
    effort->runs += outcome->record != NULL;
    effort->reused += outcome->reused;
    effort->cpu_seconds += outcome->cpu_seconds;
}

void effort_print(const Effort *effort) {
    printf("\n%zu run%s, %zu from earlier results; %.0f CPU seconds in all\n", effort->runs,
           plural(effort->runs), effort->reused, effort->cpu_seconds);
}
