// Running the built program.
#pragma once

#include "tests/support/process.h"
#include "tests/support/test.h"

#include <jansson.h>

// The output lasts until the end of the test.
Finished run_lanesim(const char *const *arguments);
#define LANESIM(...) run_lanesim((const char *const[]){__VA_ARGS__, NULL})

// Sends the signal once a line of the output has `cue`. Returns the wait status.
int interrupted(const char *const *words, const char *cue, int signal_number);

// Adds --json, requires success, and returns the result for the caller to release.
json_t *run_for_json(const char *const *arguments);
#define RESULT_OF(...) run_for_json((const char *const[]){"run", __VA_ARGS__, NULL})

json_t *kernel_at(const json_t *result, size_t index);
size_t kernel_count(const json_t *result);
uint64_t count_in(const json_t *kernel, const char *field);
uint64_t sum_over_kernels(const json_t *result, const char *field);
double metric_in(const json_t *kernel, const char *name);
const char *string_in(const json_t *object, const char *field);

// Whether two results are equal apart from "host". Releases both.
bool same_results(json_t *a, json_t *b);

// Exit status 2, and a message that has `part`.
void check_refused(Finished finished, const char *part, const char *file, int line);
#define CHECK_REFUSED(finished, part) check_refused(finished, part, __FILE__, __LINE__)
