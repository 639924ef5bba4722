// All that --check has found in a run, from which the summary, the JSON and the page are written.
#pragma once

#include "sim/report/suppressions.h"

// Zero-initialised it is empty.
typedef struct {
    Suppressions rules;
    Findings findings; // mistakes and deliberate races, in the order that they first came
    Findings suppressed;
} CheckReport;

// Keeps a copy, whose text is safe for a terminal and for JSON.
void check_report_add(CheckReport *report, const Finding *finding);
void check_report_free(CheckReport *report);

// These are the findings that fail the run: those that are neither deliberate nor suppressed.
size_t count_mistakes(const CheckReport *report);
