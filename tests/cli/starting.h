// What the tests of building and starting programs share.
#pragma once

#include "tests/exec/cuda.h"
#include "tests/support/browser.h"

// Runs a bash script in the test's scratch folder, with `lanesim` on the path and TMPDIR an empty
// folder, which it must leave empty. $APP is tests/cli/starting.cu, compiled, and $TOP is the
// repository. `run` stands for `lanesim exec --mode functional --json result.json --`.
Finished run_script(const char *script);

// Checks that the script succeeds, and that result.json has so many whole kernels.
void check_reports(const char *script, size_t kernels, const char *file, int line);
#define CHECK_REPORTS(script, kernels) check_reports(script, kernels, __FILE__, __LINE__)
