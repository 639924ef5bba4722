// What `make validate` was asked to do. docs/validation.md describes each setting.
#pragma once

#include "sim/base/error.h"

typedef struct {
    char *lanesim, *out; // absolute
    const char *shared, *measured, *only, *set, *mode, *programs, *table;
    uint64_t jobs, limit_seconds;
    bool verbose;
    uint64_t simulator_hash;
} Request;

typedef enum { VERDICT_MET = 0, VERDICT_MISSED = 1, VERDICT_BAD_INPUT = 2 } Verdict;

// From LANESIM NAME=VALUE..., where an empty value means the default. Makes the folder for results.
// The request is to be freed even if this fails.
bool request_read(Request *request, int count, char **arguments, Error *error);
void request_free(Request *request);
