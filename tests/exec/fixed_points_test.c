// Untimed launches that are known to change nothing are not executed again.
#include "tests/exec/cuda.h"

static const char source[] = "tests/exec/repeated.cu";

TEST(a_launch_that_changed_nothing_runs_again_once_anything_else_has) {
    if (!have_cuda_tools())
        return;
    Finished finished = LANESIM("exec", "--mode=functional", "--", compiled_from(source, hopper));
    CHECK_CONTAINS(finished.out, "**********12 checks, 0 failed");
}

// Executing them all would take 30 billion warp instructions.
TEST(launches_that_are_not_executed_are_still_counted) {
    if (!have_cuda_tools())
        return;
    const char *program = compiled_from(source, hopper);
    Finished one =
        LANESIM("exec", "--mode=functional", "--json", scratch("one.json"), program, "1");
    Finished many = LANESIM("exec", "--mode=functional", program, "30000");
    REQUIRE(one.status == 0 && many.status == 0);
    json_t *result = json_load_file(scratch("one.json"), 0, NULL);
    uint64_t each = sum_over_kernels(result, "warp_instructions");
    CHECK_CONTAINS(many.err, formatted("%s warp instructions", label_count(30000 * each).text));
    json_decref(result);
}

TEST(a_new_kernel_is_not_taken_for_one_that_has_been_unloaded) {
    if (have_cuda_tools())
        check_on_targets("tests/exec/reloaded.cu", "-lcuda", &hopper, 1);
}
