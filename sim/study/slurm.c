// Running a pass as Slurm job arrays. DIR/slurm/jobs lists those that have been submitted, so that
// a second command waits for them and does not submit their tasks again.
#include "sim/study/pass.h"

#include "sim/base/files.h"
#include "sim/base/tools.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    LONGEST_SCRIPT = 1 << 21, // half of what Slurm takes by default
    FIRST_PAUSE_MS = 250,
    LONGEST_PAUSE_MS = 15000,
    MOST_SILENCES = 5, // in a row, from the controller
};

typedef struct {
    Pass *pass;
    SlurmOptions options;
    char *jobs_path;
    Notes jobs;          // as sbatch names them: NUMBER, or NUMBER;CLUSTER
    NameTable submitted; // tasks
    Error *error;
} Submission;

static bool ask_slurm(const char *tool, Notes *words, Text *answer, Error *error) {
    words->items[0] = find_in_folders(getenv("PATH"), tool);
    ARRAY_PUSH(words, NULL);
    bool done = words->items[0]
                    ? run_tool((const char *const *)words->items, answer, error)
                    : FAIL(error, in_file("--slurm"),
                           "%s is not on PATH; run this on a cluster's login node", tool);
    notes_free(words);
    return done;
}

// The first word is left for the program.
static Notes words_of(const char *text) {
    Notes words = {0};
    ARRAY_PUSH(&words, NULL);
    split_words(&words, text);
    return words;
}

static uint64_t setting_in(const char *text, const char *name) {
    const char *found = strstr(text, name);
    const char *equals = found ? strchr(found, '=') : NULL;
    return equals ? strtoull(equals + 1, NULL, 10) : UINT64_MAX;
}

// Those that sbatch is told to choose from; newly allocated.
static char *clusters_asked_for(const Notes *words) {
    const char *asked = getenv("SBATCH_CLUSTERS");
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        const char *next = i + 1 < words->count ? words->items[i + 1] : "";
        size_t length = strcspn(word, "=");
        if (starts_with(word, "-M"))
            asked = word[2] ? word + 2 : next;
        else if (length >= strlen("--cluster") && strncmp(word, "--clusters", length) == 0)
            asked = word[length] ? word + length + 1 : next;
    }
    return copy_string(asked && strcmp(asked, "all") != 0 ? asked : "");
}

// `cluster` is empty for the one that we are on.
static uint64_t largest_array_on(const char *cluster, Error *error) {
    Notes words = words_of("");
    if (*cluster)
        ARRAY_PUSH(&words, format_string("--clusters=%s", cluster));
    split_words(&words, "show config");
    Text config = {0};
    ask_slurm("scontrol", &words, &config, error);
    uint64_t most = min_u64(setting_in(text_string(&config), "MaxArraySize"),
                            setting_in(text_string(&config), "max_array_tasks"));
    if (!most || most == UINT64_MAX)
        error_set(error, in_file("--slurm"),
                  "this cluster has no job arrays: scontrol shows no MaxArraySize above 0");
    text_free(&config);
    return most;
}

static uint64_t largest_array(const Study *study, Error *error) {
    char *clusters = clusters_asked_for(&study->sbatch);
    uint64_t most = UINT64_MAX;
    for (char *rest = clusters; rest;)
        most = min_u64(most, largest_array_on(strsep(&rest, ","), error));
    free(clusters);
    return most;
}

static void add_quoted(Text *script, const char *word) {
    text_add(script, " '");
    for (; *word; word++)
        text_add(script, *word == '\'' ? "'\\'%c" : "%c", *word);
    text_add(script, "'");
}

// sbatch reads no directives after the first command, so no name can pass for one.
static void begin_script(const Pass *pass, Text *script) {
    text_add(script, "#!/bin/sh\nout=$PWD\ncd");
    add_quoted(script, pass->workplace);
    text_add(script, " || exit\n"
                     "task() {\n"
                     "    name=$1\n"
                     "    shift\n"
                     "    \"$@\" </dev/null >/dev/null 2>\"$out/logs/$name.log\" &&\n"
                     "        mv \"$out/logs/$name.json\" \"$out/results/$name.json\" && exit\n"
                     "    echo \"" STATUS_LINE "$?\" >>\"$out/logs/$name.log\"\n"
                     "    exit 1\n"
                     "}\n"
                     "case $SLURM_ARRAY_TASK_ID in\n");
}

static void record(Submission *submission, const char *job, const Notes *names) {
    FILE *file = fopen(submission->jobs_path, "ae");
    notes_add(&submission->jobs, "%s", job);
    ARRAY_FOR_EACH(char *const, name, names) {
        name_table_add(&submission->submitted, *name);
        if (file)
            fprintf(file, "%s %s\n", job, *name);
    }
    if (!file || fclose(file) != 0)
        error_set(submission->error, in_file(submission->jobs_path), "cannot write: %s",
                  strerror(errno));
}

static void submit(Submission *submission, const Text *script, const Notes *names) {
    const Study *study = submission->pass->study;
    char *path = format_string("%s/slurm/%s.sh", study->folder, names->items[0]);
    Notes words = words_of("--parsable --job-name=lanesim --output=slurm/%A_%a.out");
    Text answer = {0};
    ARRAY_FOR_EACH(char *const, word, &study->sbatch)
        ARRAY_PUSH(&words, copy_string(*word));
    ARRAY_PUSH(&words, format_string("--chdir=%s", study->folder));
    ARRAY_PUSH(&words,
               format_string("--array=0-%zu%s%.0" PRIu64, names->count - 1,
                             submission->options.jobs ? "%" : "", submission->options.jobs));
    ARRAY_PUSH(&words, path);
    if (!publish_text(text_string(script), path, submission->error)) {
        notes_free(&words);
    } else if (ask_slurm("sbatch", &words, &answer, submission->error)) {
        char *job = copy_chars(text_string(&answer), strcspn(text_string(&answer), " \r\n"));
        if (strspn(job, "0123456789")) {
            record(submission, job, names);
            fprintf(stderr, "Submitted job %s, an array of %zu\n", job, names->count);
        } else {
            error_set(submission->error, in_file("--slurm"), "sbatch gave no job's number");
        }
        free(job);
    }
    text_free(&answer);
}

static bool was_submitted(const Submission *submission, const Task *task) {
    uint32_t unused = 0;
    return name_table_find(&submission->submitted, task->name, &unused);
}

static void add_case(const Pass *pass, Task *task, Text *script, Notes *names, Error *error) {
    task_prepare(pass, task, error);
    Notes words = task_command(pass, task);
    char *log = task_file(pass, task, "logs", ".log");
    unlink(log);
    free(log);
    text_add(script, "%zu) task %s", names->count, task->name);
    ARRAY_FOR_EACH(char *const, word, &words)
        add_quoted(script, *word);
    text_add(script, " ;;\n");
    ARRAY_PUSH(names, copy_string(task->name));
    notes_free(&words);
}

static void submit_missing(Submission *submission) {
    Pass *pass = submission->pass;
    uint64_t most = largest_array(pass->study, submission->error);
    for (size_t next = 0; next < pass->tasks.count && !failed(submission->error);) {
        Text script = {0};
        Notes names = {0};
        begin_script(pass, &script);
        for (; next < pass->tasks.count && names.count < most && script.count < LONGEST_SCRIPT;
             next++) {
            Task *task = &pass->tasks.items[next];
            if (is_missing(task) && (!was_submitted(submission, task) || is_stale(pass, task)))
                add_case(pass, task, &script, &names, submission->error);
        }
        text_add(&script, "esac\n");
        if (names.count)
            submit(submission, &script, &names);
        text_free(&script);
        notes_free(&names);
    }
}

static void read_jobs(Submission *submission) {
    FILE *file = fopen(submission->jobs_path, "re");
    for (char job[256], name[32]; file && fscanf(file, "%255s %31s", job, name) == 2;) {
        notes_add(&submission->jobs, "%s", job);
        name_table_add(&submission->submitted, name);
    }
    if (file)
        fclose(file);
}

// `cluster` is how its jobs' names end.
static size_t count_queued_on(const Submission *submission, const char *cluster, Error *error) {
    Notes words = words_of("--noheader --all --array --format=%F");
    Text queue = {0};
    size_t count = 0;
    ARRAY_PUSH(&words, format_string("--user=%u", (unsigned)getuid()));
    if (*cluster)
        ARRAY_PUSH(&words, format_string("--clusters=%s", cluster + 1));
    ask_slurm("squeue", &words, &queue, error);
    char *rest = NULL;
    for (char *line = queue.count ? strtok_r(queue.items, "\n ", &rest) : NULL; line;
         line = strtok_r(NULL, "\n ", &rest)) {
        ARRAY_FOR_EACH(char *const, job, &submission->jobs)
            count += starts_with(*job, line) && strcmp(*job + strlen(line), cluster) == 0;
    }
    text_free(&queue);
    return count;
}

// The tasks of our jobs that are pending or running.
static size_t count_queued(const Submission *submission, Error *error) {
    Notes clusters = {0};
    size_t count = 0;
    ARRAY_FOR_EACH(char *const, job, &submission->jobs)
        notes_add(&clusters, "%s", *job + strcspn(*job, ";"));
    ARRAY_FOR_EACH(char *const, cluster, &clusters)
        count += count_queued_on(submission, *cluster, error);
    notes_free(&clusters);
    return count;
}

static bool await_jobs(const Submission *submission) {
    Pass *pass = submission->pass;
    for (unsigned pause = FIRST_PAUSE_MS, silences = 0;;
         pause = (unsigned)min_u64(pause + pause / 8, LONGEST_PAUSE_MS)) {
        Error found = {0};
        size_t queued = count_queued(submission, &found);
        silences = failed(&found) ? silences + 1 : 0;
        if (silences == MOST_SILENCES)
            error_set(submission->error, NOWHERE,
                      "%s\nThe jobs go on; the same command will wait for them again.",
                      text_string(&found.message));
        error_free(&found);
        if (!silences && submission->options.waits)
            pass_report_progress(pass, pass->to_run - min_u64(queued, pass->to_run));
        if (failed(submission->error) || (!silences && (!queued || !submission->options.waits)))
            return !failed(submission->error) && !queued;
        nanosleep(&(struct timespec){pause / 1000, pause % 1000 * 1000000L}, NULL);
    }
}

bool run_on_slurm(Pass *pass, SlurmOptions options, Error *error) {
    Submission submission = {pass, options, format_string("%s/slurm/jobs", pass->study->folder),
                             .error = error};
    read_jobs(&submission);
    submit_missing(&submission);
    bool ended = !failed(error) && await_jobs(&submission);
    char *otherwise = format_string(
        "Slurm ended it with no result, perhaps at a limit; see %s/slurm", pass->study->folder);
    state_cache_free(&pass->states);
    for (size_t i = 0; ended && i < pass->tasks.count; i++) {
        Task *task = &pass->tasks.items[i];
        if (is_missing(task) && !task->was_started && is_stale(pass, task)) {
            task->failure = copy_string("what it read changed while it ran; run the sweep again");
            task->failure_kind = ERROR_INPUT;
        }
        if (is_missing(task))
            task_collect(pass, task);
        if (is_missing(task))
            task_read_failure(pass, task, otherwise);
    }
    if (ended)
        unlink(submission.jobs_path);
    free(otherwise);
    free(submission.jobs_path);
    notes_free(&submission.jobs);
    name_table_free(&submission.submitted);
    return ended;
}
