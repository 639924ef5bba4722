// What is worth knowing about a launch, in plain words, with what to try.
#pragma once

#include "sim/stats/result.h"

typedef struct {
    bool is_problem;
    char *title, *text;
    const HotInstruction *cited; // or NULL
} Insight;

typedef ARRAY(Insight) Insights;

// The limiter comes first.
Insights find_insights(const KernelResult *result);
void insights_free(Insights *insights);

// The fewest sectors that its accesses could have taken, with each lane's bytes adjacent.
double ideal_sectors(const HotInstruction *instruction);
