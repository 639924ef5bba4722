// Native code changes no result. tests/isa/ holds each instruction's to the interpreter's.
#include "tests/exec/cuda.h"

#include <sys/stat.h>

static json_t *executed(const char *binary, Target target, const char *jit, const char *mode) {
    const char *path = scratch("result.json");
    Finished finished = LANESIM("exec", "--gpu", target.gpu, "--jit", jit, mode, "--set=sm.count=4",
                                "--set=cluster.gpcs=1", "--json", path, binary);
    if (finished.status != 0)
        fail_now(formatted("%s%s", finished.out, finished.err), __FILE__, __LINE__);
    return json_load_file(path, 0, NULL);
}

// Each program checks its own output. Untimed launches also warm the caches for later ones.
static void check_same(const char *source, Target target) {
    static const char *const modes[] = {"--mode=functional", "--launch-skip=1", "--sample"};
    const char *binary = compiled_from(source, target);
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        CHECK(same_results(executed(binary, target, "always", modes[i]),
                           executed(binary, target, "never", modes[i])));
}

TEST(native_code_gives_the_results_of_the_interpreter_for_sass) {
    if (!has_native_code() || !have_cuda_tools())
        return;
    check_same("traces/reduction.cu", hopper);
    check_same("traces/transpose.cu", hopper);
}

TEST(native_code_gives_the_results_of_the_interpreter_for_amdgpu) {
    if (has_native_code() && have_hip_tools())
        check_same("traces/wave_sum.hip", cdna3);
}

static Finished with_broken_compiler(const char *binary, const char *jit) {
    REQUIRE(chmod(write_scratch("cc", "#!/bin/sh\necho no space left >&2; exit 1\n"), 0700) == 0);
    const char *tools = getenv("LANESIM_TOOLS");
    return run_process(
        (const char *const[]){"env", formatted("XDG_CACHE_HOME=%s", scratch("cache")),
                              formatted("LANESIM_TOOLS=%s:%s", scratch("."), tools ? tools : ""),
                              lanesim_path(), "exec", "--mode=functional", "--jit", jit, binary,
                              "8", NULL},
        NULL);
}

TEST(a_compiler_that_fails_is_an_error_only_if_native_code_was_demanded) {
    if (!has_native_code() || !have_cuda_tools())
        return;
    const char *binary = compiled_from("tests/exec/repeated.cu", hopper);
    Finished by_default = with_broken_compiler(binary, "auto");
    Finished demanded = with_broken_compiler(binary, "always");
    CHECK_EQUAL(by_default.status, 0);
    CHECK(demanded.status != 0);
    CHECK_CONTAINS(keep(demanded.err), "no space left");
    free(demanded.out);
    free(by_default.out);
    free(by_default.err);
}
