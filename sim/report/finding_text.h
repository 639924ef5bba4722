// The findings of --check in words, for the terminal and for the page.
#pragma once

#include "sim/report/check_report.h"

typedef struct {
    bool is_amd;
    bool in_full;      // Deliberate races get a block each, and every place has its instruction.
    bool is_cut_short; // The run failed or was interrupted, so more may be unfound.
} FindingStyle;

// Adds a block for each mistake, a line for each deliberate race, and the totals.
void describe_findings(Text *out, const CheckReport *report, FindingStyle style);

// The rest add the parts of that, with no line end.

// Such as "Mistake 2: race, seen 64 times". `finding` is one of the report's.
void add_finding_title(Text *out, const CheckReport *report, const Finding *finding);
// Such as "Thread (1,0,0) of block (0,0,0) writes shared memory at 0x400".
void add_party_action(Text *out, const Party *party, FindingStyle style);
// Such as "at tile.cu:14, in product (kernel 1)". The party must be a kernel's thread.
void add_party_place(Text *out, const Party *party, FindingStyle style);
void add_finding_advice(Text *out, const Finding *finding, FindingStyle style);
// Such as "--check found 3 mistakes (race: 2, barrier: 1); 1 finding was suppressed."
void add_finding_totals(Text *out, const CheckReport *report, FindingStyle style);

// Returns a sentence on how to get line numbers, or NULL if no finding lacks one.
const char *line_number_hint(const CheckReport *report, FindingStyle style);
