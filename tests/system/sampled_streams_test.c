// --sample where private L2s lie in front of a last-level cache.
#include "sim/stats/result.h"
#include "tests/exec/cuda.h"
#include "tests/support/capture.h"

static json_t *streamed(const char *kibibytes, const char *option) {
    const char *path = scratch("streamed.json");
    Finished finished = LANESIM("exec", "--gpu", PLAIN_CU, "--set=llc.bandwidth=40GB/s",
                                "--set=dram.bandwidth=24GB/s", "--json", path, option,
                                compiled_from("tests/system/streaming.hip", cdna3), kibibytes);
    REQUIRE(finished.status == 0);
    return json_load_file(path, 0, NULL);
}

// The second launch shows what the first has left in the caches.
static void check_second_launch(const char *kibibytes, double tolerance) {
    if (!have_hip_tools())
        return;
    json_t *full = streamed(kibibytes, "--mode=cycle");
    json_t *sampled = streamed(kibibytes, "--sample");
    const json_t *sample = json_object_get(kernel_at(sampled, 0), "sample");
    CHECK(json_number_value(json_object_get(sample, "simulated_share")) < 0.3);
    for (size_t i = 0; i < 2; i++)
        CHECK_NEAR(ratio(count_in(kernel_at(sampled, i), "cycles"),
                         count_in(kernel_at(full, i), "cycles")),
                   1, i ? tolerance : 0.05);
    json_decref(sampled);
    json_decref(full);
}

TEST(a_sampled_stream_that_fits_the_l2_is_written_back_at_its_end) {
    // In full detail every read of the second hits. A sample cannot tell which L2 has a line.
    check_second_launch("384", 0.1);
}

// The copy leaves the input in the last level alone, and the first launch brings it to the L2.
TEST(a_launch_that_finds_its_input_in_the_l2_does_not_repeat_one_that_did_not) {
    if (!have_hip_tools())
        return;
    const char *program = compiled_from("tests/system/chase_twice.hip", cdna3);
    const char *options[] = {"--mode=cycle", "--sample"};
    double second[COUNT_OF(options)];
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *path = scratch("chased.json");
        REQUIRE(LANESIM("exec", "--gpu", PLAIN_CU, "--json", path, options[i], program).status ==
                0);
        json_t *result = json_load_file(path, 0, NULL);
        second[i] = (double)count_in(kernel_at(result, 1), "cycles");
        CHECK(second[i] < 0.9 * (double)count_in(kernel_at(result, 0), "cycles"));
        json_decref(result);
    }
    CHECK_NEAR(second[1] / second[0], 1, 0.1);
}

TEST(a_sampled_stream_that_outgrows_the_l2_pays_for_all_its_reads_and_writes) {
    check_second_launch("1536", 0.05);
}

TEST(a_sampled_stream_that_outgrows_the_last_level_does_not_leave_its_start_there) {
    check_second_launch("6000", 0.05);
}
