// A prediction beside what a GPU recorded, for one kernel. The strings are borrowed.
#pragma once

#include "sim/base/alloc.h"
#include "sim/base/clock.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
    Cycle predicted, recorded;
} CyclePair;

typedef struct {
    const char *name;
    CyclePair begin, end; // from the first wave's start
} ComparedWave;

typedef struct {
    uint64_t pc;
    const char *text;
    uint64_t executed;
    CyclePair cycles; // summed over its executions
} ComparedInstruction;

typedef struct {
    uint64_t id;
    const char *mangled;
    CyclePair span;
    ARRAY(ComparedWave) waves;
    ARRAY(ComparedInstruction) instructions;
} Comparison;

// Unless `in_full`, only the first waves and the instructions that differ most. Sorts both lists.
void print_comparison(FILE *out, Comparison *comparison, bool in_full);
json_t *comparison_as_json(Comparison *comparison);
void comparison_free(Comparison *comparison);
