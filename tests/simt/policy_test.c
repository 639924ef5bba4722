#include "tests/exec/cuda.h"
#include "tests/support/capture.h"
#include "tests/support/kernel.h"

// 8 lanes take a branch and 24 do not. Both sides come to 0x90, and the compiler has them meet at
// 0xb0.
#define SPLIT(taken_side, other_side)                                                              \
    "0 BSSY 0 0; /000000ff 0 BRA 0 0;"                                                             \
    "@60 /000000ff " taken_side "; /000000ff 1 R3 FADD 1 R2 0; /000000ff 1 R9 MOV 0 0;"            \
    "/000000ff 1 R4 MOV 0 0; /000000ff 1 R5 MOV 0 0; /000000ff 0 BSYNC 0 0;"                       \
    "@20 /ffffff00 " other_side "; /ffffff00 1 R3 FADD 1 R6 0; /ffffff00 0 BRA 0 0;"               \
    "@90 /ffffff00 1 R4 MOV 0 0; /ffffff00 1 R5 MOV 0 0; /ffffff00 0 BSYNC 0 0;"                   \
    "1 R7 LDG.E 1 R0 4 1 0x8000 4; 0 EXIT 0 0"

static const char diamond[] = SPLIT("1 R2 MOV 0 0", "1 R6 MOV 0 0");

static const char *trace_of(const char *warp) {
    return write_scratch("kernel-1.traceg", kernel_text(KERNEL(.warps = {warp})));
}

static json_t *result_under(const char *trace, const char *policy) {
    return RESULT_OF(trace, "--set", formatted("sm.reconvergence=%s", policy));
}

TEST(each_policy_joins_a_diamond_where_it_should) {
    static const struct {
        const char *policy;
        uint64_t instructions, load_requests;
    } cases[] = {{"recorded", 16, 1}, {"barrier", 16, 1}, {"interleave", 16, 1},
                 {"stack", 13, 1},    {"min-pc", 13, 1},  {"none", 18, 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *result = result_under(trace_of(diamond), cases[i].policy);
        const json_t *kernel = kernel_at(result, 0);
        check_equal(count_in(kernel, "warp_instructions"), cases[i].instructions, cases[i].policy,
                    __FILE__, __LINE__);
        CHECK_EQUAL(count_in(kernel, "thread_instructions"), 3 * 32 + 8 + 6 * 8 + 6 * 24);
        CHECK_EQUAL(metric_in(kernel, "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"),
                    cases[i].load_requests);
        CHECK_EQUAL(metric_in(kernel, "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"), 4);
        json_decref(result);
    }
}

TEST(statistics_say_what_a_split_costs) {
    json_t *result = result_under(trace_of(diamond), "recorded");
    const json_t *kernel = kernel_at(result, 0);
    const json_t *histogram = json_object_get(kernel, "active_lane_histogram");
    CHECK_EQUAL(json_integer_value(json_array_get(histogram, 8)), 6);
    CHECK_EQUAL(json_integer_value(json_array_get(histogram, 24)), 6);
    CHECK_EQUAL(json_integer_value(json_array_get(histogram, 32)), 4);
    CHECK_NEAR(metric_in(kernel, "lanesim__lane_efficiency.pct"), 100.0 * 320 / 512, 0.01);
    CHECK_NEAR(metric_in(kernel, "lanesim__lane_efficiency_pred_on.pct"), 100.0 * 296 / 512, 0.01);
    CHECK_EQUAL(metric_in(kernel, "lanesim__split_depth.max"), 1);
    CHECK_EQUAL(metric_in(kernel, "lanesim__convergence_barriers.max"), 1);
    const json_t *branches = json_object_get(kernel, "divergent_branches");
    REQUIRE(json_array_size(branches) == 1);
    CHECK_STRING(string_in(json_array_get(branches, 0), "pc"), "0x0010");
    CHECK_EQUAL(count_in(json_array_get(branches, 0), "lost_lane_slots"), 6 * 24 + 6 * 8);
    double waited = metric_in(kernel, "lanesim__lane_cycles_awaiting_reconvergence.sum");
    CHECK(waited > 0 && waited < metric_in(kernel, "lanesim__lane_cycles_lost.sum"));
    json_decref(result);
}

TEST(interleaving_overlaps_the_misses_of_two_paths) {
    const char *trace =
        trace_of(SPLIT("1 R2 LDG.E 1 R0 4 1 0x100000 4", "1 R6 LDG.E 1 R0 4 1 0x200000 4"));
    json_t *in_turn = result_under(trace, "barrier");
    json_t *overlapped = result_under(trace, "interleave");
    // An A100 takes over 400 cycles to reach DRAM.
    CHECK(sum_over_kernels(overlapped, "cycles") + 350 < sum_over_kernels(in_turn, "cycles"));
    json_decref(in_turn);
    json_decref(overlapped);
}

TEST(the_barrier_policy_orders_paths_as_a_real_h100_did) {
    const char *capture = shared_path("traces/nvbit/h100-btree-v5");
    if (!capture)
        return;
    CHECK_CONTAINS(LANESIM("trace", "lanes", capture, "--policies", "recorded,barrier").out,
                   "run it alike");
    CHECK_CONTAINS(LANESIM("run", capture, "--set", "sm.reconvergence=stack").err,
                   "only the branches that were taken");
}

TEST(a_picture_begins_before_two_policies_differ) {
    const char *trace = trace_of(diamond);
    Finished drawn =
        LANESIM("trace", "lanes", trace, "--policies", "recorded,stack", "--rows", "4");
    CHECK_CONTAINS(drawn.out, "first differ at instruction 6.");
    CHECK_CONTAINS(drawn.out, "     6  0090 ########........................ MOV           0020 "
                              "........######################## MOV\n10 more");
    CHECK_CONTAINS(LANESIM("trace", "lanes", trace).out,
                   "0010 ########oooooooooooooooooooooooo BRA\n");
    CHECK_REFUSED(LANESIM("trace", "lanes", trace, "--policies", "recorded,stak"), "stack");
    CHECK_REFUSED(LANESIM("trace", "lanes", trace, "--policies", "none,none,none"),
                  "one policy, or two");
    CHECK_REFUSED(LANESIM("trace", "lanes", trace, "--warp", "1"), "no such warp");
    CHECK_REFUSED(LANESIM("trace", "lanes", trace, "--launch", "2"), "1 launch");
}

TEST(a_spin_lock_finishes_under_barrier_and_is_a_deadlock_under_stack) {
    if (!have_cuda_tools())
        return;
    const char *program = compiled("lock", (Target){.arch = 90});
    Finished run = LANESIM("exec", "--set", "sm.reconvergence=barrier", "--", program);
    CHECK_EQUAL(run.status, 0);
    CHECK_CONTAINS(run.out, "4 checks, 0 failed");
    run = LANESIM("exec", "--set", "sm.reconvergence=stack", "--", program);
    CHECK_EQUAL(run.status, 1);
    CHECK_CONTAINS(run.err, "This is a deadlock within warp");
    CHECK_CONTAINS(run.err, "lanes 1-31 spinning");
    CHECK_CONTAINS(run.err, "the stack policy holds lanes that leave a loop");
}

TEST(amd_has_the_statistics_and_refuses_a_policy) {
    CHECK_REFUSED(LANESIM("run", CAPTURE(.waves = {"v_mov_b32 v0, 0"}), "--gpu", "mi300x", "--set",
                          "sm.reconvergence=stack"),
                  "EXEC");
    if (!have_hip_tools())
        return;
    const char *path = scratch("result.json");
    CHECK_EQUAL(
        LANESIM("exec", "--stop-after", "1", "--json", path, "--", compiled("control", cdna3))
            .status,
        0);
    json_t *result = json_load_file(path, 0, NULL);
    const json_t *collatz = kernel_at(result, 0);
    CHECK(metric_in(collatz, "lanesim__lane_efficiency.pct") < 80);
    CHECK_EQUAL(json_array_size(json_object_get(collatz, "active_lane_histogram")), 65);
    CHECK(count_in(json_array_get(json_object_get(collatz, "divergent_branches"), 0), "line") > 0);
    json_decref(result);
}
