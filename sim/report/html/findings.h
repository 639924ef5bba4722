// The findings of --check on a page: a section of their own, and marks in the listings.
#pragma once

#include "sim/report/finding_text.h"
#include "sim/report/html/listing.h"

// Where a party is on the page.
typedef struct {
    uint64_t launch; // its number on the page, or 0 if no launch of the kernel is there
    bool has_row;    // in that launch's listing
} PartyLink;

typedef struct {
    const CheckReport *report;
    FindingStyle style;
    PartyLink (*links)[2]; // for each finding
} PageFindings;

// What marking needs to know of a launch.
typedef struct {
    const char *mangled;
    uint64_t id;     // as in its result
    uint64_t launch; // its number on the page
} MarkedLaunch;

PageFindings page_findings_begin(const CheckReport *report, bool is_amd);
void page_findings_free(PageFindings *findings);

// Marks the rows that findings name in a launch's section. A party's link then leads here if this
// is its own launch, or else the first of its kernel.
void mark_findings(PageFindings *findings, Text *section, MarkedLaunch launch);

// Call this once every launch has been marked.
void add_findings_section(Text *out, const PageFindings *findings, const KernelSources *sources);
// Adds the entry for that section to the list of launches.
void add_findings_link(Text *out, const CheckReport *report);
