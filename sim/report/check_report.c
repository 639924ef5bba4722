#include "sim/report/check_report.h"

#include "sim/base/bits.h"

static void make_party_printable(Party *party) {
    char *texts[] = {party->action, party->actor, party->kernel, party->file, party->instruction};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (texts[i])
            make_printable(texts[i], false);
    }
}

// The rules come before the merging, so that a suppressed finding hides no other.
void check_report_add(CheckReport *report, const Finding *finding) {
    bool is_suppressed = suppressions_match(&report->rules, finding);
    Finding printable = finding_copy(finding);
    make_printable(printable.advice, false);
    for (unsigned i = 0; i < printable.party_count; i++)
        make_party_printable(&printable.parties[i]);
    findings_add(is_suppressed ? &report->suppressed : &report->findings, &printable);
    finding_free(&printable);
}

void check_report_free(CheckReport *report) {
    suppressions_free(&report->rules);
    findings_free(&report->findings);
    findings_free(&report->suppressed);
}

size_t count_mistakes(const CheckReport *report) {
    size_t mistakes = 0;
    ARRAY_FOR_EACH(const Finding, finding, &report->findings)
        mistakes += !finding->is_deliberate;
    return mistakes;
}
