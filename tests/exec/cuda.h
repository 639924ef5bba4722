// Compiling CUDA and HIP programs, and running them under `lanesim exec`.
#pragma once

#include "tests/support/cli.h"

typedef struct {
    unsigned arch;
    bool specific; // as sm_90a is
    const char *gpu;
} Target;

extern const Target pascal, hopper, blackwell, cdna2, cdna3;

// Whether nvcc and nvdisasm are there. If not, the test is marked as skipped, or in CI as failed.
bool have_cuda_tools(void);
// The same for those of CUDA 12, which sm_70 and older need.
bool have_cuda_12(void);
// The same for clang and llvm-objdump.
bool have_hip_tools(void);

// Whether this host can run the code that --jit makes.
bool has_native_code(void);

// Whether lanesim itself was built with a sanitizer.
bool is_sanitized(void);

// The folder of them; or NULL, with the same consequences.
const char *cutlass_headers(void);

typedef struct {
    const char *source;
    Target target;
    const char *flags;   // more for the compiler, with blanks between; or NULL
    const char *setting; // KEY=VALUE, or NULL
    bool few_sms;        // so that a persistent kernel goes round many times
    const char *binary;  // set by compile_programs
} CudaProgram;

// Compiles those that no earlier run has, and ends the test if that fails.
void compile_programs(CudaProgram *programs, size_t count);

const char *compiled_from(const char *source, Target target);

// The binary of tests/programs/NAME.cu.
const char *compiled(const char *name, Target target);

// Checks that each program passes its own checks, in functional and in cycle mode, and that
// --check finds no mistake in it that tests/check/on-purpose.txt does not list.
void check_programs_pass(CudaProgram *programs, size_t count);
void check_on_targets(const char *source, const char *flags, const Target *targets, size_t count);

// The number that follows `label` in a program's output.
double number_after(const char *output, const char *label);

// Whether the toolkit has cuBLAS's headers and NVRTC, with the same consequences as above.
bool have_cublas(void);
// The binary of tests/blas/NAME.cu, linked with the stand-ins.
const char *cublas_program(const char *name);
