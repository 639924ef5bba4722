// Running a program or a trace under --check.
#pragma once

#include "tests/exec/cuda.h"

extern const Target ampere;

typedef struct {
    Finished finished;
    json_t *result;                      // NULL if none was written; release it
    const json_t *findings, *deliberate; // arrays in the result, or NULL
} Checked;

// `command` is "exec" or "run". The other words follow --check and --json, and end with NULL.
Checked run_checked(const char *command, const char *const *words);
#define CHECKED(command, ...) run_checked(command, (const char *const[]){__VA_ARGS__, NULL})

// Whether it ended with status 0 and an empty list of findings.
bool is_clean(const Checked *checked);

// Unless `holds`, the test fails with `what` and the outcome of the run, but goes on.
void check_outcome(bool holds, const char *what, const Checked *checked);

// Whether the compiler and the disassembler for it are there, as have_cuda_tools says.
bool have_tools_for(Target target);

// Whether ALL_VARIANTS asks for everything, and not a quick sample.
bool runs_everything(void);
