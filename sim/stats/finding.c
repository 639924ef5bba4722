#include "sim/stats/finding.h"

#include <string.h>

const char *finding_kind_name(FindingKind kind) {
    static const char *const names[FINDING_KIND_COUNT] = {
        "race", "uninitialised", "unfinished-copy", "barrier", "bounds", "host-access"};
    return names[kind];
}

static char *copy_if_any(const char *text) {
    return text ? copy_string(text) : NULL;
}

Finding finding_copy(const Finding *finding) {
    Finding copy = *finding;
    copy.advice = copy_string(finding->advice);
    for (Party *party = copy.parties; party < copy.parties + copy.party_count; party++) {
        party->action = copy_if_any(party->action);
        party->actor = copy_if_any(party->actor);
        party->kernel = copy_if_any(party->kernel);
        party->file = copy_if_any(party->file);
        party->instruction = copy_if_any(party->instruction);
    }
    return copy;
}

void finding_free(Finding *finding) {
    free(finding->advice);
    for (Party *party = finding->parties; party < finding->parties + finding->party_count;
         party++) {
        free(party->action);
        free(party->actor);
        free(party->kernel);
        free(party->file);
        free(party->instruction);
    }
}

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

// Without lines, the unrolled copies of one statement cannot be told from other statements, so a
// whole kernel is one place.
static bool same_place(const Party *a, const Party *b) {
    return same_text(a->kernel, b->kernel) && a->line == b->line && same_text(a->file, b->file);
}

static bool takes_part(const Party *party, const Finding *finding) {
    for (unsigned i = 0; party->kernel && i < finding->party_count; i++) {
        if (same_place(party, &finding->parties[i]))
            return true;
    }
    return false;
}

// One missing barrier shows in several pairs of lines, which have a line in common.
static bool same_mistake(const Finding *a, const Finding *b) {
    if (a->kind != b->kind || a->is_deliberate != b->is_deliberate)
        return false;
    if (!a->parties[0].kernel)
        return !b->parties[0].kernel && same_text(a->advice, b->advice);
    bool is_about_pair =
        a->kind == FINDING_RACE || a->kind == FINDING_UNFINISHED_COPY || a->kind == FINDING_BARRIER;
    if (!is_about_pair)
        return same_place(a->parties, b->parties);
    return takes_part(&a->parties[0], b) || (a->party_count > 1 && takes_part(&a->parties[1], b));
}

// Whether a racing read comes before the write, and whether racing stores agree, is mere luck.
static bool explains(const Finding *cause, const Finding *effect) {
    bool is_unordered = cause->kind == FINDING_RACE || cause->kind == FINDING_UNFINISHED_COPY;
    return is_unordered && !cause->is_deliberate &&
           (effect->kind == FINDING_UNINITIALISED || effect->is_deliberate) &&
           takes_part(effect->parties, cause);
}

void findings_add(Findings *findings, const Finding *finding) {
    ARRAY_FOR_EACH(Finding, known, findings) {
        if (same_mistake(known, finding)) {
            known->count += finding->count;
            return;
        }
        if (explains(known, finding))
            return;
    }
    size_t kept = 0;
    ARRAY_FOR_EACH(Finding, known, findings) {
        if (explains(finding, known))
            finding_free(known);
        else
            findings->items[kept++] = *known;
    }
    findings->count = kept;
    ARRAY_PUSH(findings, finding_copy(finding));
}

void findings_free(Findings *findings) {
    ARRAY_FOR_EACH(Finding, finding, findings)
        finding_free(finding);
    free(findings->items);
    *findings = (Findings){0};
}
