// Queues as programs meet them.
#include "sim/base/files.h"
#include "tests/exec/cuda.h"

static const char waits[] = "tests/system/waits.cu";
static const char pipeline[] = "tests/system/pipeline.cu";

// A kernel that waits for the host spins for a real time, so no bound on its cycles is safe.
static void check_waits_end(Target target) {
    const char *const modes[] = {"--mode=cycle", "--mode=functional"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        Finished finished =
            LANESIM("exec", "--gpu", target.gpu, modes[i], compiled_from(waits, target));
        CHECK_EQUAL(finished.status, 0);
        CHECK_CONTAINS(finished.out, " checks, 0 failed\n");
    }
}

TEST(kernels_wait_for_later_kernels_and_for_the_host) {
    if (have_cuda_tools())
        check_waits_end(hopper);
    if (have_hip_tools())
        check_waits_end(cdna3);
}

static const char *report_of_deadlock(const char *option, const char *how) {
    Finished finished = LANESIM("exec", option, compiled_from(waits, hopper), how);
    CHECK_EQUAL(finished.status, 1);
    CHECK_CONTAINS(finished.err,
                   "kernel 1 (await) in stream 1 spins, waiting for memory to change");
    return finished.err;
}

TEST(a_deadlock_across_streams_says_who_waits_for_what) {
    if (!have_cuda_tools())
        return;
    const char *const modes[] = {"--mode=cycle", "--mode=functional"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        CHECK_CONTAINS(report_of_deadlock(modes[i], "event"),
                       "kernel 2 (raise_flag) in stream 2 waits for kernel 1 (await) in stream 1");
        CHECK_CONTAINS(report_of_deadlock(modes[i], "each-other"),
                       "kernel 2 (await) in stream 2 spins");
    }
    CHECK_CONTAINS(report_of_deadlock("--concurrent-kernels=off", "none"),
                   "kernel 2 (raise_flag) in stream 2 waits for the GPU: these options run one "
                   "kernel at a time");
    CHECK_CONTAINS(LANESIM("exec", "--stop-after=1", compiled_from(waits, hopper), "none").err,
                   "--stop-after ended the program");
    CHECK_EQUAL(LANESIM("exec", "--kernel=raise_flag", compiled_from(waits, hopper), "none").status,
                0);
    CHECK_EQUAL(LANESIM("exec", "--kernel=await", compiled_from(waits, hopper), "none").status, 0);
}

static double field_of(const json_t *result, size_t kernel, const char *field) {
    return json_number_value(json_object_get(kernel_at(result, kernel), field));
}

static bool overlap(const json_t *result, size_t first, size_t second) {
    return field_of(result, second, "start_ns") <
           field_of(result, first, "start_ns") + field_of(result, first, "time_ns") / 2 + 2000;
}

TEST(streams_branches_and_dependent_launches_overlap_and_replay_as_they_ran) {
    if (!have_cuda_tools())
        return;
    check_on_targets(pipeline, NULL, &hopper, 1);
    const char *program = compiled_from(pipeline, hopper);
    const char *trace = scratch("pipeline.lst");
    json_t *live = run_for_json(
        (const char *const[]){"exec", "--threads=1", "--save-trace", trace, program, NULL});
    REQUIRE(kernel_count(live) == 9);
    CHECK(overlap(live, 0, 1) && overlap(live, 1, 2) && overlap(live, 6, 7) &&
          !overlap(live, 7, 8));
    json_t *others[] = {RESULT_OF(trace, "--gpu=h100"),
                        run_for_json((const char *const[]){"exec", "--threads=4", program, NULL})};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        REQUIRE(kernel_count(others[i]) == 9);
        for (size_t kernel = 0; kernel < 9; kernel++) {
            CHECK_EQUAL(count_in(kernel_at(others[i], kernel), "id"), kernel + 1);
            CHECK_NEAR(field_of(others[i], kernel, "start_ns"), field_of(live, kernel, "start_ns"),
                       0);
            CHECK_NEAR(field_of(others[i], kernel, "cycles"), field_of(live, kernel, "cycles"), 0);
        }
        CHECK(json_equal(json_object_get(others[i], "elapsed_ns"),
                         json_object_get(live, "elapsed_ns")));
        json_decref(others[i]);
    }
    json_t *serial =
        RESULT_OF(trace, "--gpu=h100", "--concurrent-kernels=off", "--timeline", scratch("a.json"));
    CHECK(!overlap(serial, 0, 1) && !overlap(serial, 6, 7));
    CHECK(json_number_value(json_object_get(serial, "elapsed_ns")) >
          json_number_value(json_object_get(live, "elapsed_ns")));
    CHECK(!strstr(read_whole(scratch("a.json"), NULL), "Stream 1 (2)"));
    CHECK_EQUAL(LANESIM("run", trace, "--timeline", scratch("a.json")).status, 0);
    CHECK_CONTAINS(read_whole(scratch("a.json"), NULL), "Stream 1 (2)");
    json_decref(serial);
    json_decref(live);
    json_t *blocking = run_for_json(
        (const char *const[]){"exec", "--", "env", "CUDA_LAUNCH_BLOCKING=1", program, NULL});
    CHECK(!overlap(blocking, 0, 1));
    json_decref(blocking);
}

TEST(a_replay_keeps_the_time_of_polling_and_of_waiting_for_memory) {
    if (!have_cuda_tools())
        return;
    const char *program = compiled_from("tests/system/delays.cu", hopper);
    const char *trace = scratch("delays.lst");
    json_t *live =
        run_for_json((const char *const[]){"exec", "--save-trace", trace, program, NULL});
    json_t *replayed = RESULT_OF(trace, "--gpu=h100");
    REQUIRE(kernel_count(live) == 3 && kernel_count(replayed) == 3);
    CHECK(field_of(live, 0, "start_ns") > field_of(live, 1, "start_ns") + 20000);
    for (size_t i = 0; i < 3; i++)
        CHECK_NEAR(field_of(replayed, i, "start_ns"), field_of(live, i, "start_ns"), 0);
    json_decref(live);
    json_decref(replayed);
    Finished faulted = LANESIM("exec", "--save-trace", trace, program, "fault");
    CHECK_EQUAL(faulted.status, 1);
    CHECK_CONTAINS(faulted.out, "went on");
}

TEST(kernels_launch_kernels) {
    if (!have_cuda_tools())
        return;
    CudaProgram programs[] = {
        {.source = "tests/system/nested.cu", .target = hopper, .flags = "-rdc=true"},
        {.source = "tests/system/nested.cu",
         .target = {80, false, "a100"},
         .flags = "-rdc=true -G"}};
    check_programs_pass(programs, COUNT_OF(programs));
    const char *trace = scratch("nested.lst");
    json_t *live = run_for_json(
        (const char *const[]){"exec", "--save-trace", trace, programs[0].binary, NULL});
    json_t *replayed = RESULT_OF(trace);
    CHECK_EQUAL(kernel_count(live), 15 + 10 + 2 + 1);
    CHECK_EQUAL(kernel_count(replayed), kernel_count(live));
    CHECK_EQUAL(sum_over_kernels(replayed, "warp_instructions"),
                sum_over_kernels(live, "warp_instructions"));
    CHECK_EQUAL(LANESIM("doctor", programs[0].binary).status, 0);
    json_decref(live);
    json_decref(replayed);
}

TEST(totals_count_a_moment_of_overlap_once) {
    const char *trace = "tests/data/version3.lst";
    const char *paths[] = {scratch("together.json"), scratch("apart.json"), scratch("both.json")};
    CHECK_CONTAINS(LANESIM("run", trace, "--json", paths[0]).out, "together keep the GPU busy");
    CHECK(!strstr(LANESIM("run", trace, "--concurrent-kernels=off", "--json", paths[1]).out,
                  "together keep the GPU busy"));
    CHECK_CONTAINS(LANESIM("compare", paths[0], paths[1], "--json", paths[2]).out,
                   "concurrent_kernels");
    json_t *together = json_load_file(paths[0], 0, NULL);
    json_t *both = json_load_file(paths[2], 0, NULL);
    double busy = -json_number_value(json_object_get(together, "overlap_ns"));
    REQUIRE(busy < 0);
    for (size_t i = 0; i < kernel_count(together); i++)
        busy += field_of(together, i, "time_ns");
    CHECK_NEAR(json_number_value(json_array_get(json_object_get(both, "time_ns"), 0)), busy, 1e-9);
    json_decref(together);
    json_decref(both);
}
