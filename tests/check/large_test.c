// Checking large programs: what the checker frees, its bound, and sampling.
#include "tests/check/checked.h"

static const char source[] = "tests/check/large.cu";

static const char *kernel_of(const Checked *checked, size_t access) {
    const json_t *accesses = json_object_get(json_array_get(checked->findings, 0), "accesses");
    return string_in(json_array_get(accesses, access), "kernel");
}

// Five hundred launches make 128,000 accesses, which would take 4 MB if none were freed.
TEST(an_access_is_still_named_after_many_others_have_been_freed) {
    if (!have_cuda_tools())
        return;
    Checked checked = CHECKED("exec", "--mode", "functional", "--check-memory", "1MiB", "--",
                              compiled_from(source, hopper), "launches");
    REQUIRE(json_array_size(checked.findings) == 1);
    CHECK_CONTAINS(kernel_of(&checked, 0), "last_read");
    CHECK_CONTAINS(kernel_of(&checked, 1), "first_write");
    CHECK_EQUAL(json_integer_value(json_object_get(json_array_get(checked.findings, 0), "count")),
                32);
    json_decref(checked.result);
}

TEST(a_program_too_large_for_its_shadow_is_refused_until_the_check_is_narrowed) {
    if (!have_cuda_tools())
        return;
    const char *binary = compiled_from(source, hopper);
    Finished whole =
        LANESIM("exec", "--mode", "functional", "--check", "--check-memory", "1MiB", "--", binary);
    CHECK_EQUAL(whole.status, 2);
    CHECK_CONTAINS(whole.err, "shadow memory has grown to 1");
    CHECK_CONTAINS(whole.err, "--kernel");
    Checked narrowed = CHECKED("exec", "--mode", "functional", "--check-memory", "1MiB", "--kernel",
                               "first_write|last_read", "--", binary);
    CHECK_EQUAL(narrowed.finished.status, 1);
    CHECK_EQUAL(json_array_size(narrowed.findings), 1);
    json_decref(narrowed.result);
}

TEST(sampling_does_not_show_the_checker_a_block_twice) {
    if (!have_cuda_tools())
        return;
    Checked checked =
        CHECKED("exec", "--sample", "--kernel", "churn", "--", compiled_from(source, hopper));
    CHECK(is_clean(&checked));
    json_decref(checked.result);
}
