// --html of a run: where its time goes, and a section for each launch that there is room for.
#pragma once

#include "sim/report/check_report.h"
#include "sim/report/html/listing.h"
#include "sim/report/run_info.h"
#include "sim/report/totals.h"

#include <stdio.h>

typedef struct {
    uint64_t launch; // counts from 1, and names the section
    long offset;
    size_t bytes;
    char *link; // but for its bar
    double nanoseconds;
    bool is_kept;
    uint64_t id;     // as in its result
    uint32_t kernel; // among the totals
} PageEntry;

typedef struct {
    FILE *out;
    FILE *sections; // a scratch file, which the caller opens; they are chosen from it at the end
    const Config *config;
    KernelSources sources;
    uint64_t launches;
    ARRAY(PageEntry) entries;
    ARRAY(size_t) longest; // the entry of each kernel's longest launch, by the kernel's number
} RunPage;

// `subject` is the trace or the program.
void run_page_begin(RunPage *page, FILE *out, const RunInfo *run, const char *subject);
// `total` is its kernel's, with this launch added.
void run_page_add_kernel(RunPage *page, const KernelResult *result, const KernelTotal *total);
// `check` is NULL without --check.
bool run_page_end(RunPage *page, const Totals *totals, const CheckReport *check, Error *error);
void run_page_free(RunPage *page);
