// Each lab's figures bear out what it says.
#include "sim/base/files.h"
#include "tests/exec/cuda.h"
#include "tests/support/browser.h"

#define LAB(...) run_for_json((const char *const[]){"lab", __VA_ARGS__, NULL})

static double cell(const json_t *lab, size_t row, const char *field) {
    const json_t *value = json_object_get(json_array_get(json_object_get(lab, "rows"), row), field);
    REQUIRE(json_is_number(value));
    return json_number_value(value);
}

static void check_column(const json_t *lab, const char *field, const double *expected, size_t count,
                         double tolerance) {
    for (size_t row = 0; row < count; row++)
        CHECK_NEAR(cell(lab, row, field), expected[row], tolerance);
}

#define CHECK_COLUMN(lab, field, tolerance, ...)                                                   \
    check_column(lab, field, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})),         \
                 tolerance)

static double cycles_over(const json_t *lab, size_t row, size_t other) {
    return cell(lab, row, "cycles") / cell(lab, other, "cycles");
}

static uint64_t place_of_lane(const json_t *lab, size_t row, size_t lane) {
    return json_integer_value(
        json_array_get(json_array_get(json_object_get(lab, "lane_maps"), row), lane));
}

TEST(every_lab_is_listed_and_runs_with_no_tools) {
    json_t *list = run_for_json((const char *const[]){"lab", NULL});
    const json_t *labs = json_object_get(list, "labs");
    const char *manual = read_whole("docs/labs.md", NULL);
    CHECK_EQUAL(json_array_size(labs), 15);
    for (size_t i = 0; i < json_array_size(labs); i++) {
        const char *name = string_in(json_array_get(labs, i), "name");
        Finished finished =
            run_process((const char *const[]){"env", "-i", lanesim_path(), "lab", name, "--html",
                                              scratch("lab.html"), NULL},
                        NULL);
        CHECK_EQUAL(finished.status, 0);
        CHECK_STRING(keep(finished.err), "");
        CHECK(occurrences(keep(finished.out), "\n") > 15);
        CHECK(!strstr(finished.out, "nan") && !strstr(finished.out, "inf"));
        CHECK_CONTAINS(read_whole(scratch("lab.html"), NULL), "<svg");
        CHECK_CONTAINS(manual, formatted("`%s`", name));
    }
    json_decref(list);
    CHECK_REFUSED(LANESIM("lab", "bank"), "did you mean 'banks'");
    CHECK_REFUSED(LANESIM("lab", "banks", "--set", "sm.cuont=1"), "sm.count");
    CHECK_REFUSED(LANESIM("lab", "banks", "--json", "/dev/full"), "No space left");
    if (have_browser())
        CHECK_CONTAINS(open_in_browser(scratch("lab.html"), "", NULL), "One SM, cycle by cycle");
}

TEST(more_warps_are_nearly_free_until_the_issue_slots_fill) {
    json_t *lab = LAB("latency");
    CHECK_NEAR(cycles_over(lab, 3, 0), 1, 0.15);
    CHECK_NEAR(cell(lab, 1, "ipc") / cell(lab, 0, "ipc"), 4, 0.05);
    CHECK(cycles_over(lab, 4, 0) < 2 && cycles_over(lab, 5, 4) < 0.9);
    CHECK(cell(lab, 5, "ipc") > 3.3 && cell(lab, 5, "ipc") <= 4);
    json_decref(lab);
}

// Rows 7 to 9 are one launch under the greedy scheduler, lrr and oldest.
TEST(a_greedy_scheduler_wins_by_keeping_a_warps_lines_in_the_l1) {
    json_t *lab = LAB("latency");
    json_t *roomy = LAB("latency", "--set", "l1.size=1MiB");
    CHECK_STRING(string_in(json_array_get(json_object_get(lab, "rows"), 8), "name"), "rows, lrr");
    CHECK(cycles_over(lab, 8, 7) > 2 && cycles_over(lab, 8, 9) > 2);
    // A sector has 8 floats, so at best 7 loads in 8 hit.
    CHECK_NEAR(cell(lab, 7, "l1_hit_pct"), 87.5, 8);
    CHECK(cell(lab, 8, "l1_hit_pct") < 5);
    CHECK_NEAR(cell(roomy, 8, "l1_hit_pct"), 87.5, 0.1);
    CHECK(cycles_over(roomy, 8, 7) < 1.4);
    json_decref(lab);
    json_decref(roomy);
}

TEST(the_emptiest_sm_can_be_the_fastest) {
    json_t *lab = LAB("occupancy");
    CHECK_COLUMN(lab, "occupancy_pct", 0, 100, 50, 25, 12.5, 25, 50, 100);
    CHECK(cycles_over(lab, 1, 0) < 0.7 && cycles_over(lab, 2, 1) < 0.9);
    CHECK(cycles_over(lab, 4, 3) < 0.6 && cycles_over(lab, 6, 5) > 0.85);
    json_decref(lab);
}

TEST(one_thread_is_enough_for_full_utilisation) {
    json_t *lab = LAB("utilisation");
    CHECK_COLUMN(lab, "running_pct", 0, 100, 100, 100, 100);
    CHECK_COLUMN(lab, "sms_pct", 1, 12.5, 12.5, 12.5, 100);
    CHECK(cell(lab, 0, "peak_pct") < 100.0 / (8 * 4 * 32) && cell(lab, 3, "peak_pct") > 85);
    json_decref(lab);
}

TEST(strides_take_the_sectors_and_passes_that_a_student_would_work_out) {
    json_t *sectors = LAB("coalescing");
    json_t *banks = LAB("banks");
    json_t *fewer = LAB("banks", "--set", "shared.banks=16");
    CHECK_COLUMN(sectors, "sectors_per_load", 0, 4, 8, 32, 5);
    CHECK_COLUMN(sectors, "dram_kib", 1, 128, 256, 1024, 128);
    CHECK_COLUMN(banks, "passes_per_load", 0, 1, 2, 32, 1, 1);
    CHECK_COLUMN(fewer, "passes_per_load", 0, 2, 4, 32, 2);
    for (size_t lane = 0; lane < 32; lane++) {
        CHECK_EQUAL(place_of_lane(sectors, 3, lane), (lane + 1) / 8);
        CHECK_EQUAL(place_of_lane(banks, 1, lane), 2 * lane % 32);
    }
    json_decref(sectors);
    json_decref(banks);
    json_decref(fewer);
}

TEST(a_split_costs_both_arms_and_comes_sooner_to_a_wider_wave) {
    json_t *lab = LAB("divergence");
    json_t *waves = LAB("waves");
    CHECK_COLUMN(lab, "active_lanes", 0.5, 32, 16, 32);
    CHECK_COLUMN(lab, "splits", 0, 0, 16, 0);
    CHECK_NEAR(cycles_over(lab, 1, 0), 2, 0.3);
    CHECK(cell(lab, 2, "working_lanes") < 26);
    CHECK_COLUMN(waves, "working_pct", 2, 100, 100, 50, 100, 100, 50, 50, 75);
    CHECK_NEAR(cell(waves, 0, "warp_instructions") / cell(waves, 4, "warp_instructions"), 2, 0.1);
    json_decref(lab);
    json_decref(waves);
}

TEST(arithmetic_is_free_left_of_the_ridge) {
    json_t *lab = LAB("roofline");
    json_t *decode = LAB("decode");
    CHECK_NEAR(json_number_value(json_object_get(lab, "ridge_point")), 256 * 1.98 / 25, 1e-6);
    CHECK_COLUMN(lab, "flop_per_byte", 0.2, 0.5, 2, 8, 32, 128);
    CHECK_NEAR(cycles_over(lab, 2, 0), 1, 0.05);
    CHECK_NEAR(cell(lab, 4, "flop_per_cycle"), 256, 26);
    CHECK_COLUMN(decode, "flop_per_byte", 0.1, 1, 2, 8);
    CHECK_NEAR(cycles_over(decode, 2, 0), 1, 0.1);
    CHECK(cycles_over(decode, 4, 0) > 1.5);
    json_decref(lab);
    json_decref(decode);
}

// Row 4 is the batch of 32. Row 5 has more registers, and row 6 more banks as well.
TEST(decoding_levels_off_for_want_of_warps_and_register_banks) {
    json_t *lab = LAB("decode");
    json_t *wide = LAB("decode", "--set", "dram.bandwidth=250GB/s");
    CHECK_NEAR(cell(lab, 4, "flop_per_cycle"), 256 / 2.0, 10);
    CHECK_NEAR(cell(wide, 4, "flop_per_cycle"), cell(lab, 4, "flop_per_cycle"), 5);
    CHECK_NEAR(cell(lab, 4, "fma_pct"), 100 * cell(lab, 4, "flop_per_cycle") / 256, 0.5);
    CHECK(cell(lab, 4, "issue_pct") < 65 && cell(lab, 4, "warps") <= 2);
    CHECK(cell(lab, 5, "warps") > 4 && cycles_over(lab, 5, 4) < 0.9);
    CHECK(cycles_over(lab, 6, 5) < 0.9 && cell(lab, 6, "issue_pct") > 80);
    json_decref(lab);
    json_decref(wide);
}

TEST(busy_tensor_cores_keep_to_the_power_limit_and_miss_the_peak) {
    json_t *lab = LAB("power");
    CHECK_NEAR(cell(lab, 2, "clock_mhz"), 1980, 0);
    CHECK(cell(lab, 3, "clock_mhz") < 1800 && cell(lab, 3, "peak_pct") < 95);
    CHECK_NEAR(cell(lab, 3, "power_w"), 700 / 132.0, 0.02);
    CHECK(cell(lab, 4, "power_w") > 1.2 * cell(lab, 3, "power_w"));
    CHECK(cell(lab, 4, "pj_per_flop") > cell(lab, 3, "pj_per_flop"));
    json_decref(lab);
}

TEST(a_layer_gains_less_than_its_product_and_stages_hide_copies) {
    json_t *lab = LAB("tensor");
    json_t *pipeline = LAB("pipeline");
    CHECK(cell(lab, 1, "speedup") > 4 && cell(lab, 5, "speedup") < 0.7 * cell(lab, 1, "speedup"));
    CHECK_NEAR(cell(lab, 5, "time_us"),
               cell(lab, 1, "time_us") + cell(lab, 2, "time_us") + cell(lab, 3, "time_us"), 1e-5);
    CHECK(cycles_over(pipeline, 1, 0) < 0.6 && cycles_over(pipeline, 2, 1) < 0.9 &&
          cycles_over(pipeline, 3, 2) > 0.9);
    CHECK(cell(pipeline, 0, "waiting_pct") > 50 && cell(pipeline, 3, "waiting_pct") < 5);
    json_decref(lab);
    json_decref(pipeline);
}

TEST(the_streams_lab_agrees_with_its_program) {
    json_t *lab = LAB("streams");
    for (size_t row = 1; row < 4; row++)
        CHECK(cell(lab, row, "time_us") < 0.8 * cell(lab, row - 1, "time_us"));
    double expected = cell(lab, 2, "time_us");
    json_decref(lab);
    if (!have_cuda_tools())
        return;
    LANESIM("exec", "--timeline", scratch("timeline.json"), "--timeline-cycles=0:1", "--",
            compiled_from("traces/labs/streams.cu", hopper));
    json_t *timeline = json_load_file(scratch("timeline.json"), 0, NULL);
    const json_t *events = json_object_get(timeline, "traceEvents");
    const json_t *last = json_array_get(events, json_array_size(events) - 1);
    CHECK_NEAR(json_number_value(json_object_get(last, "ts")) +
                   json_number_value(json_object_get(last, "dur")),
               expected, 0.2);
    json_decref(timeline);
}

TEST(a_student_edits_a_copy_and_runs_it_again) {
    const char *copy = scratch("my work/banks.cu");
    CHECK_CONTAINS(LANESIM("lab", "banks", "--copy", scratch("my work")).out,
                   formatted("lanesim lab banks %s", copy));
    const char *edited = replaced(read_whole(copy, NULL), "stride<2><<<", "stride<12><<<");
    write_scratch("my work/banks.cu", edited);
    CHECK_REFUSED(LANESIM("lab", "banks", "--copy", scratch("my work")), "may have your changes");
    CHECK_REFUSED(LANESIM("lab", "banks", copy, "--json", copy), "will not overwrite");
    CHECK_STRING(read_whole(copy, NULL), edited);
    if (!have_cuda_tools())
        return;
    json_t *lab = LAB("banks", copy);
    CHECK_COLUMN(lab, "passes_per_load", 0, 1, 4, 32);
    CHECK_EQUAL(place_of_lane(lab, 1, 3), 4);
    json_decref(lab);
    CHECK_REFUSED(LANESIM("lab", "banks", write_scratch("broken.cu", "int main() { oops }\n")),
                  "broken.cu(1)");
}

// A student may leave any launches at all.
TEST(every_lab_takes_any_trace) {
    static const char *const names[] = {
        "latency", "occupancy", "utilisation", "coalescing", "banks", "divergence", "roofline",
        "tensor",  "pipeline",  "streams",     "decode",     "waves", "races",      "step"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_t *lab = LAB(names[i], "traces/saxpy", "--html", scratch("lab.html"));
        CHECK(json_array_size(json_object_get(lab, "rows")) >= 1);
        json_decref(lab);
    }
}
