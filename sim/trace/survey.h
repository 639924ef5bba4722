// What is in a trace, found by reading every record with no model of a GPU.
#pragma once

#include "sim/source/source.h"
#include "sim/trace/origins.h"

typedef struct FootprintPage FootprintPage;

// The distinct 32-byte sectors of global memory that have been touched.
typedef struct {
    FootprintPage *pages;
    size_t page_count, capacity;
    uint64_t bytes;
} Footprint;

// Zero-initialised it is empty.
typedef struct {
    uint64_t warp_instructions, thread_instructions;
    Origins opcodes;
    Footprint footprint;
} Survey;

// Adds a launch, which is in `place`. Fails if its records are damaged or do not add up to its
// totals.
bool survey_launch(Survey *survey, Source *source, Place place);
void survey_free(Survey *survey);
