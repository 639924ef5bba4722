// The reports of one run: the summary on the terminal, and the files that were asked for.
#pragma once

#include "sim/base/files.h"
#include "sim/cli/arguments.h"
#include "sim/cli/progress_bar.h"
#include "sim/report/accelsim.h"
#include "sim/report/check_report.h"
#include "sim/report/html/run_page.h"
#include "sim/report/summary.h"
#include "sim/report/timeline.h"

#include <pthread.h>

typedef struct {
    RunInfo run;
    Output json, csv, html, timeline;
    uint64_t kernels;
    Totals totals;
    bool is_accelsim; // in place of the summary
    Summary summary;
    AccelsimReport accelsim;
    RunPage page;
    TimelineFile timeline_file;
    bool checks;
    CheckReport check;
    bool has_details;
    ProgressBar bar;
    Notes printed; // each note goes to the terminal once
    // A program has standard output to itself, and its time and memory count as ours.
    bool of_program;
    bool interrupted;
    pthread_mutex_t lock; // held while a kernel or a finding is added
} Reports;

// Checks that the files can be written. Close the reports even on failure.
bool reports_open(Reports *reports, const Arguments *arguments, Error *error);
void reports_begin(Reports *reports, RunInfo run, const Arguments *arguments);
// `context` is the reports.
void reports_add_kernel(void *context, const KernelResult *result);
void reports_add_transfer(void *context, const Transfer *transfer);
// A finding may come at any time, even before reports_begin.
void reports_add_finding(void *context, const Finding *finding);

// Writes the files of a run that succeeded. If the simulation or the program failed after some
// kernels had finished or findings had come, writes those as JSON, marked as partial. After an
// interrupt it does so however few they are, and writes the CSV under another name.
void reports_finish(Reports *reports, Error *error);
// Call this after reports_finish, since mistakes do not keep the files from being written.
void reports_fail_on_mistakes(const Reports *reports, Error *error);
void reports_close(Reports *reports);
