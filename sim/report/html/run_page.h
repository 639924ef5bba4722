// --html of a run, written a kernel at a time.
#pragma once

#include "sim/report/html/listing.h"
#include "sim/report/run_info.h"

#include <stdio.h>

typedef struct {
    char *link; // but for its bar
    double nanoseconds;
} PageEntry;

typedef struct {
    FILE *out;
    const Config *config;
    KernelSources sources;
    ARRAY(PageEntry) entries;
} RunPage;

// `subject` is the trace or the program.
void run_page_begin(RunPage *page, FILE *out, const RunInfo *run, const char *subject);
void run_page_add_kernel(RunPage *page, const KernelResult *result);
void run_page_end(const RunPage *page);
void run_page_free(RunPage *page);
