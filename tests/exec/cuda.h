// Compiling CUDA programs, and running them under `lanesim exec`.
#pragma once

#include "tests/support/cli.h"

typedef struct {
    unsigned arch;
    const char *gpu;
} Target;

// Whether nvcc and nvdisasm are there. If not, the test is marked as skipped, or in CI as failed.
bool have_cuda_tools(void);

typedef struct {
    const char *source;
    Target target;
    const char *flag;   // one more for nvcc, or NULL
    const char *binary; // set by compile_programs
} CudaProgram;

// Compiles those that no earlier run has, and ends the test if that fails.
void compile_programs(CudaProgram *programs, size_t count);

// The binary of tests/programs/NAME.cu.
const char *compiled(const char *name, Target target);

// Checks that each program passes its own checks, in functional and in cycle mode.
void check_programs_pass(CudaProgram *programs, size_t count);
