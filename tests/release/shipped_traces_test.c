// The traces in traces/ must be what their sources give today. `make samples` remakes them.
#include "sim/base/files.h"
#include "tests/exec/cuda.h"

#include <glob.h>

// Another version of the compiler makes other code.
static bool have_the_compilers(void) {
    if (!have_cuda_tools() || !have_hip_tools())
        return false;
    Finished version = run_process((const char *const[]){"nvcc", "--version", NULL}, NULL);
    keep(version.err);
    bool is_ours = strstr(keep(version.out), "release 13.0") != NULL;
    if (!is_ours)
        skip_for_lack_of("CUDA 13.0");
    return is_ours;
}

static void check_trace(const char *trace, const char *source, const char *gpu, const char *mode) {
    CHECK_EQUAL(LANESIM("exec", "--gpu", gpu, "--mode", mode, "--save-trace", scratch("fresh.lst"),
                        "--", source)
                    .status,
                0);
    bool is_current =
        same_results(RESULT_OF(scratch("fresh.lst"), "--gpu", gpu), RESULT_OF(trace, "--gpu", gpu));
    CHECK_STRING(is_current ? "" : formatted("%s is stale; run make samples", trace), "");
}

TEST(each_shipped_trace_gives_the_results_of_a_fresh_one) {
    glob_t sources;
    if (!have_the_compilers())
        return;
    REQUIRE(glob("traces/{,labs/}*.{cu,hip}", GLOB_BRACE, NULL, &sources) == 0);
    for (size_t i = 0; i < sources.gl_pathc; i++) {
        const char *source = sources.gl_pathv[i];
        const char *stem = formatted("%.*s", (int)(strrchr(source, '.') - source), source);
        const char *gpu = strstr(read_whole(source, NULL), "\n// gpu: ");
        if (!strstr(source, "/labs/")) {
            REQUIRE(gpu);
            gpu += strlen("\n// gpu: ");
            check_trace(formatted("%s.lst", stem), source,
                        formatted("%.*s", (int)strcspn(gpu, "\n"), gpu), "cycle");
        } else if (path_exists(formatted("%s.lst", stem))) {
            check_trace(formatted("%s.lst", stem), source, "h100", "functional");
        } else {
            check_trace(formatted("%s-h100.lst", stem), source, "h100", "functional");
            check_trace(formatted("%s-mi300a.lst", stem), source, "mi300a", "functional");
        }
    }
    globfree(&sources);
}
