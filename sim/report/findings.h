// What is worth knowing about a launch, in plain words, with what to try.
#pragma once

#include "sim/stats/result.h"

typedef struct {
    bool is_problem;
    char *title, *text;
    const HotInstruction *cited; // or NULL
} Finding;

typedef ARRAY(Finding) Findings;

// The limiter comes first.
Findings find_findings(const KernelResult *result);
void findings_free(Findings *findings);

// The fewest sectors that its accesses could have taken, with each lane's bytes adjacent.
double ideal_sectors(const HotInstruction *instruction);
