// A run that is told to end keeps the kernels that have finished.
#include "sim/base/files.h"
#include "tests/exec/cuda.h"
#include "tests/support/kernel.h"

#include <signal.h>
#include <sys/wait.h>

static void check_partial(const char *path, const char *first_name) {
    json_t *result = json_load_file(path, 0, NULL);
    REQUIRE(result);
    CHECK(json_is_true(json_object_get(result, "partial")));
    CHECK_CONTAINS(string_in(result, "error"), "signal");
    CHECK_CONTAINS(string_in(kernel_at(result, 0), "name"), first_name);
    CHECK(count_in(kernel_at(result, 0), "cycles") > 0);
    json_decref(result);
}

TEST(an_interrupted_replay_writes_its_finished_kernels_as_partial) {
    // The first has a notice, which is printed when it has finished. The rest would take minutes.
    write_scratch("first.traceg", kernel_text(KERNEL(.warps = {"0 NOVEL 0 0"}, .name = "first")));
    write_scratch("long.traceg",
                  kernel_text(KERNEL(.warps = {"100* 0 NOP 0 0"}, .threads = 1024, .blocks = 20)));
    Text list = {0};
    for (int i = 0; i < 5000; i++)
        text_add(&list, "%s.traceg\n", i ? "long" : "first");
    const char *trace = write_scratch("kernelslist.g", keep(list.items));
    static const int signals[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        const char *json = scratch(formatted("%d.json", signals[i]));
        const char *csv = scratch(formatted("%d.csv", signals[i]));
        int status =
            interrupted((const char *const[]){lanesim_path(), "run", trace, "--json", json, "--csv",
                                              csv, "--unknown-opcodes", "alu", NULL},
                        "NOVEL", signals[i]);
        CHECK(WIFSIGNALED(status) && WTERMSIG(status) == signals[i]);
        check_partial(json, "first");
        CHECK(!path_exists(csv));
        CHECK_CONTAINS(read_whole(formatted("%s.partial", csv), NULL), "first");
    }
}

TEST(a_terminated_program_leaves_its_finished_kernels_as_partial) {
    if (!have_cuda_tools())
        return;
    const char *binary = compiled_from("tests/cli/endless.cu", (Target){90, false, "h100"});
    const char *json = scratch("result.json");
    int status = interrupted(
        (const char *const[]){lanesim_path(), "exec", "--json", json, "--", binary, NULL},
        "one has finished", SIGTERM);
    CHECK(WIFSIGNALED(status) ? WTERMSIG(status) == SIGTERM : WEXITSTATUS(status) == 128 + SIGTERM);
    check_partial(json, "count_to");
}
