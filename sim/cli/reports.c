#include "sim/cli/reports.h"

#include "isa/arch.h"
#include "sim/base/thread_pool.h"
#include "sim/cli/commands.h"
#include "sim/report/csv.h"
#include "sim/report/finding_text.h"
#include "sim/report/json.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

enum { MOST_NOTES_PRINTED = 50 };

// What the user has not named may be missing or unreadable.
static bool read_sources(KernelSources *sources, const Arguments *arguments, Error *error) {
    static const char *const endings[] = {".cu", ".hip"};
    const char *input = arguments->operands.items[0];
    const char *dot = strrchr(base_name(input), '.');
    sources->is_named = arguments->values[OPTION_SOURCE] != NULL;
    if (sources->is_named)
        return source_files_read(&sources->files, arguments->values[OPTION_SOURCE], error);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char *path = format_string("%.*s%s", (int)(dot ? (size_t)(dot - input) : strlen(input)),
                                   input, endings[i]);
        Error ignored = {0};
        if (path_exists(path) && !is_stream(path))
            source_files_read(&sources->files, path, &ignored);
        error_free(&ignored);
        free(path);
    }
    return true;
}

static bool open_if_asked(Output *output, const Arguments *arguments, OptionId option,
                          Error *error) {
    return !arguments->values[option] || output_open(output, arguments->values[option], error);
}

bool reports_open(Reports *reports, const Arguments *arguments, Error *error) {
    *reports = (Reports){.lock = PTHREAD_MUTEX_INITIALIZER, .accelsim.started = host_nanoseconds()};
    reports->checks = arguments->values[OPTION_CHECK] != NULL;
    reports->has_details = arguments->values[OPTION_DETAILS] != NULL;
    const char *rules = arguments->values[OPTION_SUPPRESSIONS];
    if (rules && !suppressions_read(&reports->check.rules, rules, error))
        return false;
    if (open_if_asked(&reports->timeline, arguments, OPTION_TIMELINE, error) &&
        reports->timeline.stream)
        timeline_begin(&reports->timeline_file, reports->timeline.stream);
    return !failed(error) &&
           second_choice(arguments, OPTION_FORMAT, &reports->is_accelsim, error) &&
           open_if_asked(&reports->json, arguments, OPTION_JSON, error) &&
           open_if_asked(&reports->csv, arguments, OPTION_CSV, error) &&
           open_if_asked(&reports->html, arguments, OPTION_HTML, error) &&
           (!reports->html.stream || (read_sources(&reports->page.sources, arguments, error) &&
                                      (reports->page.sections = open_scratch_file(error))));
}

static void print_new_notes(Reports *reports, const Notes *notes, const KernelResult *kernel) {
    ARRAY_FOR_EACH(char *const, note, notes) {
        size_t known = reports->printed.count;
        if (known > MOST_NOTES_PRINTED)
            return;
        notes_add(&reports->printed, "%s", *note);
        if (reports->printed.count == known)
            continue;
        char *line = kernel ? format_string("kernel %" PRIu64 ": %s", kernel->id, *note)
                            : copy_string(*note);
        print_note(known < MOST_NOTES_PRINTED ? line
                                              : "there are more notices; --json has them all");
        free(line);
    }
}

static bool takes_standard_output(const Output *output) {
    return output->stream && is_standard_output(output->path);
}

void reports_begin(Reports *reports, RunInfo run, const Arguments *arguments) {
    reports->run = run;
    print_new_notes(reports, run.notes, NULL);
    bool displaced = reports->of_program || takes_standard_output(&reports->json) ||
                     takes_standard_output(&reports->csv) ||
                     takes_standard_output(&reports->html) ||
                     takes_standard_output(&reports->timeline);
    FILE *out = displaced ? stderr : stdout;
    if (reports->is_accelsim)
        accelsim_begin(&reports->accelsim, out, run.config);
    else
        summary_begin(&reports->summary, out, &run, reports->has_details);
    if (reports->html.stream)
        run_page_begin(&reports->page, reports->html.stream, &run, arguments->operands.items[0]);
    if (reports->json.stream)
        json_begin(reports->json.stream, &run);
    if (reports->csv.stream)
        csv_begin(reports->csv.stream, &run);
}

void reports_add_kernel(void *context, const KernelResult *result) {
    Reports *reports = context;
    pthread_mutex_lock(&reports->lock);
    const KernelTotal *total = totals_add(&reports->totals, result);
    if (reports->json.stream)
        json_add_kernel(reports->json.stream, result, reports->kernels == 0);
    if (reports->csv.stream)
        csv_add_kernel(reports->csv.stream, &reports->run, result);
    if (reports->html.stream)
        run_page_add_kernel(&reports->page, result, total);
    if (reports->timeline.stream)
        timeline_add_kernel(&reports->timeline_file, result);
    progress_bar_erase(&reports->bar);
    if (reports->is_accelsim)
        accelsim_add_kernel(&reports->accelsim, result);
    else
        summary_add_kernel(&reports->summary, result, total->number);
    reports->kernels++;
    print_new_notes(reports, result->notes, result);
    pthread_mutex_unlock(&reports->lock);
}

void reports_add_transfer(void *context, const Transfer *transfer) {
    Reports *reports = context;
    pthread_mutex_lock(&reports->lock);
    totals_add_span(&reports->totals, transfer->begin_ns, transfer->end_ns);
    if (reports->timeline.stream)
        timeline_add_transfer(&reports->timeline_file, transfer);
    pthread_mutex_unlock(&reports->lock);
}

void reports_add_finding(void *context, const Finding *finding) {
    Reports *reports = context;
    pthread_mutex_lock(&reports->lock);
    check_report_add(&reports->check, finding);
    pthread_mutex_unlock(&reports->lock);
}

static bool is_amd(const Reports *reports) {
    return isa_of(reports->run.config->gpu_arch) == ISA_AMDGPU;
}

static const CheckReport *check_if_any(const Reports *reports) {
    return reports->checks ? &reports->check : NULL;
}

// getrusage would count what the parent process held before it started us.
static uint64_t peak_memory_bytes(const struct rusage *usage) {
    static const char key[] = "VmHWM:";
    uint64_t kibibytes = (uint64_t)usage->ru_maxrss;
    FILE *status = fopen("/proc/self/status", "re");
    for (char line[256]; status && fgets(line, sizeof line, status);) {
        if (starts_with(line, key))
            kibibytes = strtoull(line + strlen(key), NULL, 10);
    }
    if (status)
        fclose(status);
    return KIB(kibibytes);
}

static double cpu_seconds(const struct rusage *usage) {
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
           (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
}

static HostUsage host_usage(const Reports *reports) {
    struct rusage own;
    struct rusage children = {0};
    getrusage(RUSAGE_SELF, &own);
    if (reports->of_program)
        getrusage(RUSAGE_CHILDREN, &children);
    return (HostUsage){cpu_seconds(&own) + cpu_seconds(&children),
                       max_u64(peak_memory_bytes(&own), KIB(children.ru_maxrss))};
}

static void publish_partial(const char *what, const char *preface, FILE *contents, const char *path,
                            Error *error) {
    Error second = {0};
    if (publish_after(preface, contents, path, &second))
        text_add(&error->message, "\nThe %s are in %s, marked as partial.", what, path);
    else
        text_add(&error->message, "\n%s", text_string(&second.message));
    error_free(&second);
}

static void save_partial_json(Reports *reports, Error *error) {
    make_printable(error->message.items, true);
    json_end(reports->json.stream, host_usage(reports), text_string(&error->message));
    char *preface = json_preface(&reports->totals, check_if_any(reports), is_amd(reports));
    publish_partial(reports->check.findings.count ? "findings and the kernels that finished"
                                                  : "kernels that finished",
                    preface, reports->json.stream, reports->json.path, error);
    free(preface);
}

// Only its name can say that it is partial.
static void save_partial_csv(const Reports *reports, Error *error) {
    char *path = format_string("%s.partial", reports->csv.path);
    if (!is_stream(reports->csv.path))
        publish_partial("kernels that finished", "", reports->csv.stream, path, error);
    free(path);
}

// Scripts read what --format accelsim prints, so there the findings go to standard error.
static void print_findings(const Reports *reports, const Error *error) {
    // A rule may be for a kernel that a failed run did not reach.
    Notes unused = {0};
    if (!failed(error))
        note_unused_suppressions(&reports->check.rules, &unused);
    ARRAY_FOR_EACH(char *const, note, &unused)
        print_note(*note);
    notes_free(&unused);
    Text text = {0};
    describe_findings(&text, &reports->check,
                      (FindingStyle){.is_amd = is_amd(reports),
                                     .in_full = reports->has_details,
                                     .is_cut_short = failed(error)});
    FILE *out = reports->is_accelsim ? stderr : reports->summary.out;
    fflush(stdout);
    fputs(text_string(&text), out);
    fflush(out);
    text_free(&text);
}

void reports_finish(Reports *reports, Error *error) {
    progress_bar_erase(&reports->bar);
    if (!reports->is_accelsim)
        summary_end(&reports->summary, &reports->totals);
    else if (!failed(error))
        accelsim_end(&reports->accelsim);
    if (reports->checks)
        print_findings(reports, error);
    bool cut_short = reports->of_program ? failed(error) : error->kind == ERROR_SIMULATION;
    bool is_worth_saving =
        (cut_short && reports->kernels) || (failed(error) && reports->check.findings.count);
    if (reports->json.stream && (reports->interrupted || is_worth_saving))
        save_partial_json(reports, error);
    if (reports->csv.stream && reports->interrupted)
        save_partial_csv(reports, error);
    if (!failed(error) && reports->json.stream) {
        json_end(reports->json.stream, host_usage(reports), NULL);
        char *preface = json_preface(&reports->totals, check_if_any(reports), is_amd(reports));
        publish_after(preface, reports->json.stream, reports->json.path, error);
        free(preface);
    }
    if (!failed(error) && reports->csv.stream)
        output_commit(&reports->csv, error);
    if (!failed(error) && reports->html.stream) {
        if (run_page_end(&reports->page, &reports->totals, check_if_any(reports), error))
            output_commit(&reports->html, error);
    }
    if (!failed(error) && reports->timeline.stream) {
        timeline_end(&reports->timeline_file);
        if (output_commit(&reports->timeline, error) && reports->timeline_file.was_cut)
            print_note("the timeline filled up, and from there on has only kernels and streams; "
                       "choose with --kernel, --timeline-cycles and --timeline-sms");
    }
}

void reports_fail_on_mistakes(const Reports *reports, Error *error) {
    size_t mistakes = count_mistakes(&reports->check);
    if (!mistakes || failed(error))
        return;
    error_set(error, NOWHERE, "the check failed, with %s mistake%s", label_count(mistakes).text,
              plural(mistakes));
    error->kind = ERROR_SIMULATION;
}

void reports_close(Reports *reports) {
    check_report_free(&reports->check);
    output_close(&reports->json);
    output_close(&reports->csv);
    output_close(&reports->html);
    output_close(&reports->timeline);
    run_page_free(&reports->page);
    timeline_free(&reports->timeline_file);
    totals_free(&reports->totals);
    notes_free(&reports->printed);
}
