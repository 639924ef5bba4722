#include "tests/cli/starting.h"

#include "sim/base/files.h"
#include "sim/base/tools.h"

#include <unistd.h>

static const char *absolute(const char *path) {
    return keep(require_memory(realpath(path, NULL)));
}

static const char *app(void) {
    static char *path;
    if (!path)
        path = copy_string(absolute(compiled_from("tests/cli/starting.cu", hopper)));
    return path;
}

Finished run_script(const char *script) {
    Error error = {0};
    const char *nvcc = keep(find_cuda_tool("nvcc", &error));
    const char *temporary = scratch("temporary files");
    REQUIRE(nvcc && make_folders(temporary, &error));
    const char *whole = formatted(
        "APP=$1 TOP=$2 PATH=${3%%/*}:${4%%/*}:$PATH; export APP TMPDIR=$5; rm -f result.json\n"
        "run() { lanesim exec --mode functional --json result.json -- \"$@\"; }\n%s",
        script);
    Finished finished =
        run_process((const char *const[]){"bash", "-ec", whole, "bash", app(), absolute("."),
                                          absolute(lanesim_path()), nvcc, temporary, NULL},
                    scratch(""));
    keep(finished.out);
    keep(finished.err);
    CHECK(rmdir(temporary) == 0);
    return finished;
}

void check_reports(const char *script, size_t kernels, const char *file, int line) {
    Finished finished = run_script(script);
    if (finished.status != 0)
        fail_now(formatted("%s\nended with %d: %.2000s", script, finished.status, finished.err),
                 file, line);
    json_t *result = json_load_file(scratch("result.json"), 0, NULL);
    size_t whole = 0;
    for (size_t i = 0; i < kernel_count(result); i++)
        whole += starts_with(string_in(kernel_at(result, i), "name"), "increment");
    check_equal(whole, kernels, script, file, line);
    json_decref(result);
}
