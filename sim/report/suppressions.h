// The file of --suppressions: rules that name findings which the user does not want reported.
//
//     race      reduce_*        # a kernel's name, as a shell pattern
//     *         cub/*.cuh       # a file
//     barrier   scan.cu:42      # a line of a file
#pragma once

#include "sim/base/error.h"
#include "sim/stats/finding.h"

typedef struct {
    Place place; // of the rule itself
    bool is_for_any_kind;
    FindingKind kind;
    char *pattern;
    uint32_t line; // 0 for any
    bool has_matched;
} Suppression;

typedef ARRAY(Suppression) Suppressions;

// `path` must outlive the rules. Free them even on failure.
bool suppressions_read(Suppressions *rules, const char *path, Error *error);
void suppressions_free(Suppressions *rules);

// Whether a rule matches either party of the finding. Every rule that does remembers it.
bool suppressions_match(Suppressions *rules, const Finding *finding);

// Adds a note for each rule that has matched nothing.
void note_unused_suppressions(const Suppressions *rules, Notes *notes);
