// What `lanesim model` says: rows for people, and fields for scripts.
#pragma once

#include "sim/base/files.h"
#include "sim/config/config.h"
#include "sim/report/rows.h"

#include <jansson.h>

typedef struct {
    Text text;
    json_t *fields;
} Answer;

Answer answer_begin(const char *model, const Config *config);

// A whole number is written as one, and NaN as null.
void answer_number(Answer *answer, const char *field, double value);
void answer_string(Answer *answer, const char *field, const char *value);
void answer_flag(Answer *answer, const char *field, bool value);
void answer_row(Answer *answer, const char *heading, const char *format, ...) PRINTF_LIKE(3);

// Adds the chart, and the field `needs_ns`.
void answer_needs(Answer *answer, Need *needs, size_t count, double whole);

// Prints it, writes the JSON if `json` is open, and frees it. Only frees it after an error.
bool answer_finish(Answer *answer, Output *json, Error *error);
