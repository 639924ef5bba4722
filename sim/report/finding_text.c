#include "sim/report/finding_text.h"

#include "sim/report/kernel_names.h"
#include "sim/report/vocabulary.h"

#include <ctype.h>
#include <inttypes.h>

enum { NAME_WIDTH = 72 };

static void add_times_seen(Text *out, uint64_t count) {
    if (count == 1)
        text_add(out, "seen once");
    else
        text_add(out, "seen %s times", label_count(count).text);
}

void add_finding_title(Text *out, const CheckReport *report, const Finding *finding) {
    size_t number = 0;
    for (const Finding *other = report->findings.items; other <= finding; other++)
        number += other->is_deliberate == finding->is_deliberate;
    if (finding->is_deliberate)
        text_add(out, "Deliberate race %zu, ", number);
    else
        text_add(out, "Mistake %zu: %s, ", number, finding_kind_name(finding->kind));
    add_times_seen(out, finding->count);
}

void add_party_action(Text *out, const Party *party, FindingStyle style) {
    size_t start = out->count;
    if (party->actor)
        text_add(out, "%s", party->actor);
    else
        text_add(out, "thread (%u,%u,%u) of block (%u,%u,%u)", party->thread[0], party->thread[1],
                 party->thread[2], party->block[0], party->block[1], party->block[2]);
    if (party->action)
        text_add(out, " %s", party->action);
    reword_from(out, start, style.is_amd);
    out->items[start] = (char)toupper((unsigned char)out->items[start]);
}

// A trace has lines but no files, and then the instruction helps to find the place.
static void add_location(Text *out, const Party *party, FindingStyle style) {
    bool has_source = party->file && party->line;
    if (has_source)
        text_add(out, "%s:%u", party->file, party->line);
    else if (party->line)
        text_add(out, "line %u", party->line);
    if (has_source && !style.in_full)
        return;
    text_add(out, "%sPC 0x%04" PRIx64, party->line ? ", " : "", party->pc);
    if (party->instruction)
        text_add(out, " (%s)", party->instruction);
}

void add_party_place(Text *out, const Party *party, FindingStyle style) {
    char *name = short_kernel_name(party->kernel, NAME_WIDTH);
    text_add(out, "at ");
    add_location(out, party, style);
    text_add(out, ", in %s (kernel %" PRIu64 ")", name, party->launch);
    free(name);
}

void add_finding_advice(Text *out, const Finding *finding, FindingStyle style) {
    size_t start = out->count;
    text_add(out, "%s", finding->advice);
    reword_from(out, start, style.is_amd);
}

static void add_counts_by_kind(Text *out, const CheckReport *report) {
    size_t counts[FINDING_KIND_COUNT] = {0};
    ARRAY_FOR_EACH(const Finding, finding, &report->findings)
        counts[finding->kind] += !finding->is_deliberate;
    const char *separator = " (";
    for (FindingKind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        if (!counts[kind])
            continue;
        text_add(out, "%s%s: %zu", separator, finding_kind_name(kind), counts[kind]);
        separator = ", ";
    }
    text_add(out, ")");
}

void add_finding_totals(Text *out, const CheckReport *report, FindingStyle style) {
    size_t mistakes = count_mistakes(report);
    size_t deliberate = report->findings.count - mistakes;
    size_t suppressed = report->suppressed.count;
    text_add(out, "--check found %s mistake%s", mistakes ? label_count(mistakes).text : "no",
             plural(mistakes));
    if (mistakes)
        add_counts_by_kind(out, report);
    if (style.is_cut_short)
        text_add(out, " before the run stopped");
    if (deliberate)
        text_add(out, "; %zu race%s deliberate", deliberate, deliberate == 1 ? " looks" : "s look");
    if (suppressed)
        text_add(out, "; %zu finding%s suppressed", suppressed,
                 suppressed == 1 ? " was" : "s were");
    text_add(out, ".");
}

const char *line_number_hint(const CheckReport *report, FindingStyle style) {
    ARRAY_FOR_EACH(const Finding, finding, &report->findings) {
        for (unsigned i = 0; i < finding->party_count; i++) {
            if (finding->parties[i].kernel && !finding->parties[i].line)
                return style.is_amd ? "Compile with -g to see source lines in place of PCs."
                                    : "Compile with -lineinfo to see source lines in place of PCs.";
        }
    }
    return NULL;
}

static void add_block(Text *out, const CheckReport *report, const Finding *finding,
                      FindingStyle style) {
    text_add(out, "\n");
    add_finding_title(out, report, finding);
    for (unsigned i = 0; i < finding->party_count; i++) {
        text_add(out, "\n  ");
        add_party_action(out, &finding->parties[i], style);
        if (!finding->parties[i].kernel)
            continue;
        text_add(out, "\n    ");
        add_party_place(out, &finding->parties[i], style);
    }
    text_add(out, "\n  ");
    add_finding_advice(out, finding, style);
    text_add(out, "\n");
}

static void add_line(Text *out, const CheckReport *report, const Finding *finding,
                     FindingStyle style) {
    const Party *party = &finding->parties[!finding->parties[0].kernel && finding->party_count > 1];
    add_finding_title(out, report, finding);
    text_add(out, ": ");
    if (party->kernel)
        add_party_place(out, party, style);
    else
        add_party_action(out, party, style);
    text_add(out, "\n");
}

// Mistakes come last, where a terminal still shows them.
void describe_findings(Text *out, const CheckReport *report, FindingStyle style) {
    if (!style.in_full && count_mistakes(report) < report->findings.count)
        text_add(out, "\nThese races cannot change a result (--details shows them in full):\n");
    ARRAY_FOR_EACH(const Finding, finding, &report->findings) {
        if (finding->is_deliberate)
            (style.in_full ? add_block : add_line)(out, report, finding, style);
    }
    ARRAY_FOR_EACH(const Finding, finding, &report->findings) {
        if (!finding->is_deliberate)
            add_block(out, report, finding, style);
    }
    const char *hint = line_number_hint(report, style);
    text_add(out, "\n%s%s", hint ? hint : "", hint ? "\n" : "");
    add_finding_totals(out, report, style);
    text_add(out, "\n");
}
