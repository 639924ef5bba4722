// --mode analytic and --mode both, on every kind of source.
#include "tests/exec/cuda.h"
#include "tests/support/kernel.h"

#include <glob.h>
#include <math.h>

#define TRANSPOSE "traces/transpose.lst"

static double estimated(const json_t *kernel, const char *field) {
    json_t *value = json_object_get(json_object_get(kernel, "analytic"), field);
    REQUIRE(json_is_number(value));
    return json_number_value(value);
}

TEST(both_modes_together_say_what_each_does_alone) {
    json_t *cycle = RESULT_OF(TRANSPOSE);
    json_t *analytic = RESULT_OF(TRANSPOSE, "--mode", "analytic");
    json_t *both = RESULT_OF(TRANSPOSE, "--mode", "both");
    CHECK_EQUAL(kernel_count(both), 3);
    for (size_t i = 0; i < kernel_count(both); i++) {
        json_t *kernel = kernel_at(both, i);
        CHECK(!json_object_get(kernel_at(cycle, i), "analytic"));
        CHECK_EQUAL(count_in(kernel, "cycles"), count_in(kernel_at(cycle, i), "cycles"));
        CHECK_NEAR(estimated(kernel, "cycles"), count_in(kernel_at(analytic, i), "cycles"), 0);
        CHECK_EQUAL(count_in(kernel_at(analytic, i), "thread_instructions"),
                    count_in(kernel, "thread_instructions"));
        // 8 MiB at 3,350 GB/s.
        CHECK_NEAR(estimated(kernel, "roofline_ns"), 2504, 1);
    }
    CHECK_STRING(string_in(kernel_at(analytic, 1), "limiter"), "shared");
    json_decref(cycle);
    json_decref(analytic);
    json_decref(both);
}

TEST(the_samples_agree_with_the_cycle_model) {
    glob_t samples;
    REQUIRE(glob("traces/*.lst", 0, NULL, &samples) == 0);
    double sum = 0;
    double count = 0;
    for (size_t i = 0; i < samples.gl_pathc; i++) {
        json_t *result = RESULT_OF(samples.gl_pathv[i], "--mode", "both");
        for (size_t k = 0; k < kernel_count(result); k++, count++) {
            json_t *kernel = kernel_at(result, k);
            double difference = estimated(kernel, "difference");
            CHECK_NEAR(difference,
                       estimated(kernel, "time_ns") /
                               json_number_value(json_object_get(kernel, "time_ns")) -
                           1,
                       1e-6);
            CHECK_NEAR(difference, 0, 0.4);
            CHECK_EQUAL(json_is_string(
                            json_object_get(json_object_get(kernel, "analytic"), "disagrees_on")),
                        fabs(difference) > 0.25);
            sum += fabs(difference);
        }
        json_decref(result);
    }
    globfree(&samples);
    CHECK_NEAR(sum / count, 0, 0.15);
}

// The analytical model knows nothing of DRAM's rows, and here every access opens one.
TEST(a_disagreement_is_flagged_with_its_resource) {
    Text text = {0};
    for (unsigned i = 0; i < 64; i++)
        text_add(&text, "%s@0 1 R%u LDG.E 1 R1 4 1 0x%x 4096", i ? ";" : "", 2, i << 17);
    const char *trace =
        write_scratch("rows.traceg", kernel_text(KERNEL(.warps = {keep(text.items)})));
    Finished finished = LANESIM("run", trace, "--gpu", "tests/data/plain.cfg", "--mode", "both",
                                "--set", "dram.row_cycle=400ns");
    CHECK_EQUAL(finished.status, 0);
    CHECK_CONTAINS(finished.out, "DISAGREEMENT  the two models differ most on how long warps wait");
    CHECK(!strstr(LANESIM("run", TRANSPOSE, "--mode", "both").out, "DISAGREEMENT"));
}

TEST(a_preset_alone_makes_another_gpu) {
    json_t *slower = RESULT_OF(TRANSPOSE, "--mode=analytic", "--cache-control=flush", "--gpu=h100");
    json_t *faster = RESULT_OF(TRANSPOSE, "--mode=analytic", "--cache-control=flush", "--gpu=h200");
    CHECK_NEAR(estimated(kernel_at(slower, 2), "roofline_ns") /
                   estimated(kernel_at(faster, 2), "roofline_ns"),
               4800.0 / 3350, 1e-6);
    CHECK(count_in(kernel_at(faster, 2), "cycles") < count_in(kernel_at(slower, 2), "cycles"));
    json_decref(slower);
    json_decref(faster);
}

TEST(a_reconvergence_policy_applies_to_the_estimate) {
    const char *trace = "traces/mandelbrot.lst";
    json_t *joined = RESULT_OF(trace, "--mode=analytic");
    json_t *apart = RESULT_OF(trace, "--mode=analytic", "--set=sm.reconvergence=none");
    json_t *counted = RESULT_OF(trace, "--mode=functional", "--set=sm.reconvergence=none");
    CHECK_EQUAL(sum_over_kernels(apart, "warp_instructions"),
                sum_over_kernels(counted, "warp_instructions"));
    CHECK(sum_over_kernels(apart, "cycles") > sum_over_kernels(joined, "cycles"));
    json_decref(joined);
    json_decref(apart);
    json_decref(counted);
}

TEST(an_estimate_keeps_to_max_cycles) {
    Finished finished = LANESIM("run", TRANSPOSE, "--mode=analytic", "--max-cycles=1000");
    CHECK_EQUAL(finished.status, 1);
    CHECK_CONTAINS(finished.err, "the analytical model");
}

TEST(captures_of_both_vendors_are_estimated) {
    static const char *const captures[] = {"nvbit/sm80-bfs-v3", "nvbit/sm61-vecadd-v3-raw",
                                           "nvbit/h100-ffma-1x32-i40-v5", "rocm/gfx942-gemm-1024"};
    for (size_t i = 0; i < COUNT_OF(captures); i++) {
        const char *path = shared_path(formatted("traces/%s", captures[i]));
        if (!path)
            return;
        json_t *result = strstr(path, "rocm") ? RESULT_OF(path, "--mode=both", "--gpu=mi300x")
                                              : RESULT_OF(path, "--mode=both");
        for (size_t k = 0; k < kernel_count(result); k++)
            CHECK_NEAR(estimated(kernel_at(result, k), "difference"), 0, 0.35);
        json_decref(result);
    }
}

// A lock's blocks wait for one another, so they cannot be dry-run apart and are watched.
TEST(programs_give_right_answers_and_whole_traces_while_they_are_estimated) {
    if (!have_cuda_tools())
        return;
    static const char *const names[] = {"atomics", "lock"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *program = compiled(names[i], hopper);
        const char *saved = scratch("saved.lst");
        Finished plain = LANESIM("exec", "--mode=functional", "--", program);
        Finished alone = LANESIM("exec", "--mode=analytic", "--", program);
        CHECK_EQUAL(alone.status, 0);
        CHECK_STRING(alone.out, plain.out);
        CHECK_CONTAINS(alone.err, "Roofline");
        CHECK_STRING(LANESIM("exec", "--mode=both", "--save-trace", saved, "--", program).out,
                     plain.out);
        CHECK_EQUAL(LANESIM("trace", "check", saved).status, 0);
    }
}

TEST(a_program_and_its_trace_have_the_same_estimate) {
    if (!have_cuda_tools())
        return;
    const char *json = scratch("program.json");
    const char *saved = scratch("saved.lst");
    const char *program = compiled_from("traces/transpose.cu", hopper);
    CHECK_EQUAL(LANESIM("exec", "--mode=analytic", "--json", json, "--", program).status, 0);
    CHECK_EQUAL(LANESIM("exec", "--mode=analytic", "--save-trace", saved, "--", program).status, 0);
    json_t *executed = json_load_file(json, 0, NULL);
    json_t *replayed = RESULT_OF(saved, "--mode=analytic");
    CHECK_EQUAL(kernel_count(executed), 3);
    for (size_t i = 0; i < kernel_count(executed); i++)
        CHECK_NEAR(estimated(kernel_at(executed, i), "time_ns") /
                       estimated(kernel_at(replayed, i), "time_ns"),
                   1, 0.02);
    json_decref(executed);
    json_decref(replayed);
}
