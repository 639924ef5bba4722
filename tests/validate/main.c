// make validate: run-validate LANESIM [NAME=VALUE...]. docs/validation.md is its manual.
#include "tests/validate/validate.h"

#include <stdio.h>

int main(int argc, char **argv) {
    Request request;
    Error error = {0};
    Verdict verdict = VERDICT_BAD_INPUT;
    // No program is to wait for the terminal.
    if (!freopen("/dev/null", "r", stdin))
        perror("/dev/null");
    if (request_read(&request, argc - 1, argv + 1, &error))
        verdict = (request.table ? validate_programs : validate_curves)(&request, &error);
    if (failed(&error))
        fprintf(stderr, "validate: error: %s\n", text_string(&error.message));
    error_free(&error);
    request_free(&request);
    return (int)verdict;
}
