// The longest chain of dependences through a cluster that has its SMs to itself.
#pragma once

#include "sim/analytic/traffic.h"
#include "sim/rules/pipes.h"
#include "sim/rules/schedule.h"

// What is known of a launch before any of its specimens is looked at.
typedef struct {
    const Config *config;
    const Survey *survey;
    const Traffic *traffic;
    PipeUse *uses; // by instruction
    // Where each file's registers are among a warp's. The compiler's barriers come first.
    unsigned first_register[FILE_COUNT + 1];
    bool has_asynchronous_units;
    Rescheduled *schedule; // NULL unless stall counts are for other latencies
} Chains;

void chains_init(Chains *chains, const Config *config, const Survey *survey,
                 const Traffic *traffic);
void chains_free(Chains *chains);

typedef struct {
    double memory; // times the latencies past the L1
    bool cold_constants, cold_code;
} Conditions;

// In cycles, from the start of its first warp to the end of its last.
double chain_length(const Chains *chains, const Specimen *specimen, Conditions conditions);
