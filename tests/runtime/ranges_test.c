#include "sim/base/files.h"
#include "tests/exec/cuda.h"

#define EXEC(...)                                                                                  \
    LANESIM("exec", "--json", scratch("result.json"), __VA_ARGS__, "--",                           \
            compiled_from("tests/runtime/ranges.cu", hopper))

static json_t *last_result(void) {
    json_t *result = json_load_file(scratch("result.json"), 0, NULL);
    REQUIRE(result);
    return result;
}

static const char *kernels_in(json_t *result) {
    const char *letters = "";
    for (size_t i = 0; i < kernel_count(result); i++)
        letters = formatted("%s%s", letters, string_in(kernel_at(result, i), "name"));
    json_decref(result);
    return letters;
}

static const char *ranges_in(const json_t *result) {
    const json_t *ranges = json_object_get(result, "by_range");
    const char *text = "";
    for (size_t i = 0; i < json_array_size(ranges); i++)
        text = formatted("%s%s %" PRIu64 "; ", text, string_in(json_array_get(ranges, i), "name"),
                         count_in(json_array_get(ranges, i), "launches"));
    return text;
}

static const char all_ranges[] =
    "step 5; step/layer[0] 1; step/layer[1] 1; step/w\xc3\xb6rker? 1; mine@a/b 1; ";

TEST(launches_are_added_up_by_range_live_and_from_a_trace) {
    if (!have_cuda_tools())
        return;
    Finished run = EXEC("--save-trace", scratch("saved.lst"), "--html", scratch("page.html"));
    CHECK_EQUAL(run.status, 0);
    CHECK_CONTAINS(run.err, "By NVTX range");
    CHECK_CONTAINS(read_whole(scratch("page.html"), NULL), "step/layer[1]");
    json_t *results[] = {last_result(), RESULT_OF(scratch("saved.lst"))};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        CHECK_STRING(ranges_in(results[i]), all_ranges);
        const json_t *layer = json_array_get(json_object_get(results[i], "by_range"), 2);
        CHECK(json_equal(json_object_get(layer, "time_ns"),
                         json_object_get(kernel_at(results[i], 2), "time_ns")));
        json_decref(results[i]);
    }
}

TEST(ranges_and_the_profiler_choose_launches_live_and_from_a_trace) {
    static const char *const choices[][3] = {
        {"--profile-from-start=off", "--rest=functional", "cd"},
        {"--profile-from-start=off", "--nvtx-include=step", "cd"},
        {"--nvtx-include=step/", "--rest=skip", "bbcdf"},
        {"--nvtx-include=step/layer*", "--launch-skip=1", "b"},
        {"--nvtx-include=layer[0]", "--nvtx-include=mine@a\\/b", "be"}};
    if (!have_cuda_tools())
        return;
    const char *trace = scratch("saved.lst");
    REQUIRE(EXEC("--save-trace", trace).status == 0);
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        EXEC(choices[i][0], choices[i][1]);
        CHECK_STRING(kernels_in(last_result()), choices[i][2]);
        CHECK_STRING(kernels_in(RESULT_OF(trace, choices[i][0], choices[i][1])), choices[i][2]);
    }
    CHECK_CONTAINS(EXEC("--nvtx-include=ste").err, "no chosen kernel was launched in a range");
    CHECK_REFUSED(LANESIM("run", trace, "--nvtx-include=s*0]"), "no chosen launch in such a range");
    CHECK_REFUSED(LANESIM("run", trace, "--nvtx-include=ste"), "no chosen launch in such a range");
    CHECK_REFUSED(LANESIM("run", "traces/transpose.lst", "--profile-from-start=off"),
                  "between cudaProfilerStart");
}

static double edge_of(const json_t *events, const char *name, unsigned nth, bool is_end) {
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (strcmp(string_in(event, "name"), name) == 0 && !nth--)
            return json_number_value(json_object_get(event, "ts")) +
                   (is_end ? json_number_value(json_object_get(event, "dur")) : 0);
    }
    fail_now(name, __FILE__, __LINE__);
}

TEST(the_timeline_draws_each_range_over_its_kernels) {
    if (!have_cuda_tools())
        return;
    EXEC("--timeline", scratch("timeline.json"));
    json_t *timeline = json_load_file(scratch("timeline.json"), 0, NULL);
    const json_t *events = json_object_get(timeline, "traceEvents");
    CHECK_NEAR(edge_of(events, "step", 0, false), edge_of(events, "b", 0, false), 1e-6);
    CHECK_NEAR(edge_of(events, "step", 0, true), edge_of(events, "d", 0, true), 1e-3);
    CHECK_NEAR(edge_of(events, "layer[1]", 0, false), edge_of(events, "b", 1, false), 1e-6);
    CHECK_NEAR(edge_of(events, "step", 1, false), edge_of(events, "f", 0, false), 1e-6);
    json_decref(timeline);
}

TEST(the_ranges_in_a_trace_of_version_4_are_read) {
    json_t *result = RESULT_OF("tests/data/version4.lst");
    CHECK_STRING(ranges_in(result),
                 "step 4; step/layer[0] 1; step/layer[1] 1; w\xc3\xb6rker? 1; mine@a/b 1; ");
    json_decref(result);
    CHECK_STRING(kernels_in(RESULT_OF("tests/data/version4.lst", "--profile-from-start=off")),
                 "cd");
}

TEST(processes_that_run_in_turn_do_not_overlap) {
    if (!have_cuda_tools())
        return;
    LANESIM("exec", "--json", scratch("result.json"), "--kernel=a", "--", "sh", "-c", "$0; $0",
            compiled_from("tests/runtime/ranges.cu", hopper));
    json_t *result = last_result();
    CHECK_EQUAL(kernel_count(result), 2);
    CHECK_NEAR(json_number_value(json_object_get(result, "overlap_ns")), 0, 0);
    json_decref(result);
}
