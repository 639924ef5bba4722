// Findings for tests, which borrow their strings and so are never freed.
#pragma once

#include "sim/stats/finding.h"

static inline Party thread_at(const char *kernel, const char *file, uint32_t line) {
    return (Party){.action = (char *)"writes shared memory at 0x400",
                   .kernel = (char *)kernel,
                   .launch = 1,
                   .block = {2, 0, 0},
                   .thread = {line, 1, 0},
                   .file = (char *)file,
                   .line = line,
                   .pc = 16 * (uint64_t)line,
                   .instruction = (char *)"STS [R1], R2"};
}

static inline Party host_reading(void) {
    return (Party){.action = (char *)"reads managed memory", .actor = (char *)"the host"};
}

static inline Finding finding_of(FindingKind kind, Party party) {
    return (Finding){.kind = kind,
                     .count = 1,
                     .advice = (char *)"The block needs a barrier.",
                     .party_count = 1,
                     .parties = {party}};
}

static inline Finding race_of(Party first, Party second) {
    Finding race = finding_of(FINDING_RACE, first);
    race.parties[race.party_count++] = second;
    return race;
}

// Its kernel is product(float*).
static inline Finding race_in_lines(uint32_t first, uint32_t second) {
    return race_of(thread_at("_Z7productPf", "src/tile.cu", first),
                   thread_at("_Z7productPf", "src/tile.cu", second));
}

static inline Finding deliberate(Finding race) {
    race.is_deliberate = true;
    return race;
}
