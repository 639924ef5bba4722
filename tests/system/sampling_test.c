#include "sim/stats/result.h"
#include "tests/exec/cuda.h"
#include "tests/support/kernel.h"

#include <math.h>
#include <string.h>

// Its managed memory is resident from the start.
#define FEW_SMS "--set=sm.count=2", "--set=cluster.gpcs=1", "--set=host.unified_memory=true"

// `more` is two more words of options.
static json_t *executed(const char *scene, const char *const *more, const char *output) {
    const char *binary = compiled_from("tests/system/sampled.cu", (Target){90, false, "h100"});
    const char *path = scratch("live.json");
    Finished finished =
        LANESIM("exec", FEW_SMS, "--json", path, more[0], more[1], "--", binary, scene);
    if (finished.status != 0)
        fail_now(finished.err, __FILE__, __LINE__);
    CHECK_CONTAINS(finished.out, output);
    return json_load_file(path, 0, NULL);
}

static json_t *in_full(const char *scene) {
    return executed(scene, (const char *const[]){"--save-trace", scratch("full.lst")}, "correct");
}

static json_t *sampled(const char *scene) {
    return executed(scene, (const char *const[]){"--sample", "--rest=functional"}, "correct");
}

static json_t *sample_field(const json_t *result, size_t kernel, const char *field) {
    return json_object_get(json_object_get(kernel_at(result, kernel), "sample"), field);
}

static double share_timed(const json_t *result, size_t kernel) {
    REQUIRE(json_is_number(sample_field(result, kernel, "simulated_share")));
    return json_number_value(sample_field(result, kernel, "simulated_share"));
}

// Releases `result`.
static void check_close_to(json_t *result, const json_t *full) {
    CHECK_NEAR(ratio(sum_over_kernels(result, "cycles"), sum_over_kernels(full, "cycles")), 1,
               0.03);
    CHECK_EQUAL(sum_over_kernels(result, "warp_instructions"),
                sum_over_kernels(full, "warp_instructions"));
    json_decref(result);
}

static void check_steady(const char *scene) {
    json_t *full = in_full(scene);
    json_t *results[] = {
        sampled(scene), RESULT_OF(scratch("full.lst"), FEW_SMS, "--sample"),
        executed(scene, (const char *const[]){"--sample", "--rest=skip"}, "WRONG")};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        CHECK(share_timed(results[i], 0) < 0.3);
        CHECK(json_is_true(sample_field(results[i], 0, "output_trusted")) == (i < 2));
        CHECK(json_number_value(sample_field(results[i], 0, "error_estimate")) < 0.1);
        check_close_to(results[i], full);
    }
    json_decref(full);
}

TEST(steady_waves_are_extrapolated) {
    if (have_cuda_tools())
        check_steady("waves");
}

TEST(a_long_steady_loop_is_shortened) {
    if (have_cuda_tools())
        check_steady("loop");
}

TEST(a_launch_that_repeats_another_takes_its_result_and_is_still_executed) {
    if (!have_cuda_tools())
        return;
    json_t *full = in_full("repeats");
    json_t *result = sampled("repeats");
    CHECK(json_is_null(sample_field(result, 0, "repeats")));
    CHECK(json_is_integer(sample_field(result, 5, "repeats")));
    CHECK(share_timed(result, 5) == 0);
    check_close_to(result, full);
    json_decref(full);
}

TEST(bank_conflicts_contention_and_a_cold_input_keep_a_launch_from_repeating_another) {
    if (!have_cuda_tools())
        return;
    json_t *full = executed(
        "look-alikes", (const char *const[]){"--set=sm.count=8", "--rest=functional"}, "correct");
    json_t *result =
        executed("look-alikes", (const char *const[]){"--set=sm.count=8", "--sample"}, "correct");
    for (size_t last = 5; last < 18; last += 6) {
        uint64_t cycles = count_in(kernel_at(full, last), "cycles");
        CHECK(ratio(cycles, count_in(kernel_at(full, last - 1), "cycles")) > 1.1);
        CHECK(json_is_integer(sample_field(result, last - 1, "repeats")));
        CHECK_NEAR(ratio(count_in(kernel_at(result, last), "cycles"), cycles), 1, 0.03);
    }
    json_decref(result);
    json_decref(full);
}

TEST(early_blocks_do_not_stand_for_later_ones_that_differ) {
    if (!have_cuda_tools())
        return;
    json_t *full = in_full("irregular");
    json_t *result = sampled("irregular");
    CHECK(json_integer_value(sample_field(result, 0, "block_groups")) >= 2);
    check_close_to(result, full);
    json_decref(full);
}

TEST(a_launch_that_only_seemed_to_repeat_another_says_so_and_the_next_is_timed) {
    if (!have_cuda_tools())
        return;
    json_t *full = executed("surprise", (const char *const[]){"--mode", "functional"}, "");
    json_t *result =
        executed("surprise", (const char *const[]){"--sample", "--rest=functional"}, "");
    const json_t *notes = json_object_get(kernel_at(result, 4), "notes");
    REQUIRE(json_array_size(notes));
    CHECK_CONTAINS(json_string_value(json_array_get(notes, 0)), "run without --sample for its own");
    CHECK_EQUAL(count_in(kernel_at(result, 4), "warp_instructions"),
                count_in(kernel_at(full, 4), "warp_instructions"));
    CHECK(json_is_null(sample_field(result, 5, "repeats")));
    json_decref(result);
    json_decref(full);
}

static bool has_note(const json_t *result, size_t kernel, const char *part) {
    size_t i;
    json_t *note;
    json_array_foreach(json_object_get(kernel_at(result, kernel), "notes"), i, note) {
        if (strstr(json_string_value(note), part))
            return true;
    }
    return false;
}

TEST(atomics_that_queue_up_before_one_slice_are_all_paid_for) {
    const char *program = "20* 1 R1 FADD 2 R1 R2 0; 0 RED.E.ADD.F32.FTZ.RN 2 R4 R6 4 1 0x1000 0";
    const char *path =
        write_scratch("hot.traceg", kernel_text(KERNEL(.warps = {program}, .blocks = 12000)));
    json_t *full = RESULT_OF(path, "--gpu=h100", "--set=sm.count=16");
    check_close_to(RESULT_OF(path, "--gpu=h100", "--set=sm.count=16", "--sample"), full);
    json_decref(full);
}

TEST(one_long_block_among_many_is_found_when_the_rest_is_executed) {
    if (!have_cuda_tools())
        return;
    json_t *full = in_full("straggler");
    json_t *result = sampled("straggler");
    double error =
        fabs(ratio(sum_over_kernels(result, "cycles"), sum_over_kernels(full, "cycles")) - 1);
    CHECK(share_timed(result, 0) < 0.3);
    CHECK(error < 0.15);
    CHECK(error < json_number_value(sample_field(result, 0, "error_estimate")));
    CHECK(has_note(result, 0, "block (1001,0,0) is far longer"));
    json_decref(result);
    json_decref(full);
}

TEST(only_a_kernel_whose_addresses_come_from_skipped_data_is_said_to_be_misled) {
    if (!have_cuda_tools())
        return;
    json_t *result = executed("chain", (const char *const[]){"--sample", "--rest=skip"}, "correct");
    for (size_t kernel = 0; kernel < 4; kernel++)
        CHECK(has_note(result, kernel, "branches or addresses depend") == (kernel == 2));
    json_decref(result);
}

TEST(four_gibibytes_that_a_sample_does_not_read_take_no_memory) {
    if (!have_cuda_tools())
        return;
    const char *binary = compiled_from("tests/system/sampled.cu", (Target){90, false, "h100"});
    Finished finished =
        LANESIM("exec", FEW_SMS, "--sample", "--rest=skip", "--", binary, "weights");
    CHECK_CONTAINS(finished.out, "correct");
    CHECK(finished.peak_mebibytes < 1024);
}

TEST(a_short_repeat_is_executed_even_when_the_rest_is_skipped) {
    if (!have_cuda_tools())
        return;
    json_t *result =
        executed("choices", (const char *const[]){"--sample", "--rest=skip"}, "correct");
    CHECK(json_is_integer(sample_field(result, 7, "repeats")));
    json_decref(result);
}

TEST(an_estimate_past_max_cycles_is_not_reported_as_a_hang) {
    if (!have_cuda_tools())
        return;
    json_t *result = sampled("waves");
    Finished finished =
        LANESIM("exec", FEW_SMS, "--sample", "--max-cycles",
                formatted("%" PRIu64, sum_over_kernels(result, "cycles") / 2), "--",
                compiled_from("tests/system/sampled.cu", (Target){90, false, "h100"}), "waves");
    CHECK_EQUAL(finished.status, 1);
    CHECK_CONTAINS(finished.err, "by the estimate of --sample");
    json_decref(result);
}

TEST(a_stretch_with_more_misses_than_requests_is_extended_to_no_hits) {
    Counters from = {.l2_sectors = {100}, .l2_misses = {60}};
    Counters to = {.l2_sectors = {200}, .l2_misses = {190}};
    Counters total = to;
    counters_extend(&total, &from, &to, 10);
    CHECK_EQUAL(total.l2_sectors[ACCESS_LOAD], 1200);
    CHECK_EQUAL(total.l2_misses[ACCESS_LOAD], 1200);
}

TEST(a_long_launch_that_faults_is_sampled_and_pays_for_its_pages) {
    if (!have_cuda_tools())
        return;
    const char *apart = "--set=host.unified_memory=false";
    json_t *full = executed("waves", (const char *const[]){apart, "--rest=functional"}, "correct");
    json_t *result = executed("waves", (const char *const[]){apart, "--sample"}, "correct");
    const char *faults = "lanesim__page_faults.sum";
    CHECK(share_timed(result, 0) < 0.3);
    CHECK_NEAR(metric_in(kernel_at(result, 0), faults) / metric_in(kernel_at(full, 0), faults), 1,
               0.1);
    CHECK_NEAR(ratio(sum_over_kernels(result, "cycles"), sum_over_kernels(full, "cycles")), 1,
               json_number_value(sample_field(result, 0, "error_estimate")));
    json_decref(result);
    json_decref(full);
}
