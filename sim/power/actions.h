// Counts of the actions that take energy. Each model fills them in from what it knows.
#pragma once

#include "isa/instruction.h"
#include "sim/stats/counters.h"

typedef enum {
#define COST(id, field, component) COST_##id,
#include "sim/power/costs.def"
#undef COST
    COST_COUNT
} Cost;

typedef struct {
    double counts[COST_COUNT];
} Actions;

Cost cost_of_products(MmaType type);

// `executed` by warps of `width` lanes, of which `enabled` in all did the work.
typedef struct {
    double executed, enabled;
    unsigned width;
} Executions;

void count_instruction(Actions *actions, const Instruction *instruction, Executions executions);
// Adds all that is not an instruction's own.
void count_traffic(Actions *actions, const Counters *counters);
// For a model that knows nothing of rows.
void count_dram_bytes(Actions *actions, double bytes, double row_bytes);
