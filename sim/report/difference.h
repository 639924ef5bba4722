// Why two results differ. docs/reports.md describes the document, in which pairs are [A, B].
#pragma once

#include "sim/base/error.h"
#include "sim/base/name_table.h"
#include "sim/stats/counters.h"

#include <jansson.h>
#include <stdio.h>

#define HOW_TO_GET_A_RESULT "a result is what lanesim run or exec writes with --json FILE"

enum { COMPARED_METRICS = 7 };

// The little that is kept of a launch, so that long results fit in memory.
typedef struct {
    uint32_t name, limiter; // in the table of words
    json_int_t id, cycles;
    double nanoseconds, launch_cycles;
    double stalls[STALL_COUNT], busy[RESOURCE_COUNT], metrics[COMPARED_METRICS];
} Digest;

typedef struct {
    const Digest *sides[2];
} LaunchPair;

typedef struct {
    json_t *document; // all but its "kernels"
    bool is_amd;
    NameTable words;
    ARRAY(Digest) launches[2];
    ARRAY(LaunchPair) pairs; // at least one
} Difference;

// Free it even on failure.
bool difference_read(Difference *difference, const char *const paths[2], Error *error);
void difference_free(Difference *difference);

// One of the document's "kernels". The caller releases it.
json_t *describe_pair(const Difference *difference, const LaunchPair *launches);

// The pair whose times differ most.
const LaunchPair *largest_difference(const Difference *difference);

void print_difference(FILE *out, const Difference *difference, bool in_full);
void write_difference_page(FILE *file, const Difference *difference);
void write_difference_json(FILE *file, const Difference *difference);

static inline double number_of_pair(const json_t *pair, size_t side) {
    return json_number_value(json_array_get(pair, side));
}

// "" if it is no string.
static inline const char *string_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}
