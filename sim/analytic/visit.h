// Takes in the records of one cluster of a survey.
#pragma once

#include "sim/analytic/lines.h"
#include "sim/analytic/survey.h"

// Sums over the clusters that count alike.
typedef struct {
    Work *work;
    Accesses *accesses;
    double clusters, executed;
} Stratum;

typedef struct {
    Trail trail;
    uint32_t last_instruction;
    LaneMask last_active;
    LaneMask parked;    // the lanes that are at a block barrier,
    size_t parked_step; // and when the last of them came
} VisitedWarp;

typedef struct {
    const Config *config;
    Survey *survey;
    Stratum *stratum;
    VisitedWarp *warps;
    Lines lines;
    uint64_t clock;      // its instructions so far
    uint64_t most_steps; // that a warp's trail keeps
    bool is_middle;
} Visit;

// `warp` counts through the cluster.
void visit_record(Visit *visit, unsigned index, const Record *record);

// The parts of that. Each adds to the step, and to the sums of its instruction.
void visit_access(Visit *visit, unsigned warp, const Record *record, Step *step);
// Returns how many lines its box has.
uint64_t visit_box(Visit *visit, unsigned warp, const Record *record, Step *step);
