// What --check finds: a mistake, the accesses that show it, and how often they did.
#pragma once

#include "sim/base/text.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    FINDING_RACE,
    FINDING_UNINITIALISED,
    FINDING_UNFINISHED_COPY,
    FINDING_BARRIER,
    FINDING_BOUNDS,
    FINDING_HOST_ACCESS,
    FINDING_KIND_COUNT
} FindingKind;

// One of the accesses or barriers that a finding names. It owns its strings.
typedef struct {
    char *action; // such as "writes shared memory at 0x400"
    char *actor;  // such as "a copy in stream 1" or "the host"; NULL for a kernel's thread

    // The rest are for a kernel's thread only.
    char *kernel; // mangled
    uint64_t launch;
    uint32_t block[3], thread[3];
    char *file;    // NULL if unknown
    uint32_t line; // 0 if unknown
    uint64_t pc;
    char *instruction;
} Party;

// The first party is the place to look at first.
typedef struct {
    FindingKind kind;
    bool is_deliberate; // a race that cannot change a result, which does not fail the run
    uint64_t count;
    char *advice; // one sentence that says what is missing
    unsigned party_count;
    Party parties[2];
} Finding;

typedef ARRAY(Finding) Findings;

// As in the JSON: "race", "unfinished-copy" and so on.
const char *finding_kind_name(FindingKind kind);

Finding finding_copy(const Finding *finding);
void finding_free(Finding *finding);

// Adds a copy, or only its count if the list has the same mistake. It also drops findings that this
// one explains, so the list is complete only after the last.
void findings_add(Findings *findings, const Finding *finding);
void findings_free(Findings *findings);
